#include "ui/panes/probe_form.h"

#include "util/text.h"

#define USUAL "usual"
enum field { FIELD_SIZE, FIELD_TIME, FIELD_BLOCK, FIELD_DEPTH, FIELD_JOBS, FIELD_MIX, FIELDS };

static const struct {
    const char *name, *question, *wanted;
    uint32_t option;
} fields[FIELDS] = {
    {"size", "Size of the working set", "a size such as 64M or 1.5G", 0},
    {"time", "Time for each step", "a time such as 500ms or 2s, from 1ms to 24h", 0},
    {"block", "Block sizes", PROBE_BLOCKS_WANTED, TAKES_BLOCK},
    {"depth", "Queue depths", PROBE_DEPTHS_WANTED, TAKES_DEPTH},
    {"jobs", "Jobs at once", PROBE_JOBS_WANTED, TAKES_JOBS},
    {"mix", "Percentage of reads", PROBE_MIX_WANTED, TAKES_MIX}};

static bool is_taken(const struct probe_offer *offer, size_t field)
{
    return (fields[field].option & ~offer->takes) == 0;
}

struct spelling {
    char text[NUMBER_LIST_MAX * 12];
};

static struct spelling spell_list(const struct number_list *list, struct phrase (*say)(double))
{
    struct spelling spelling = {""};
    for (size_t i = 0; i < list->count; i++)
        text_append(spelling.text, sizeof spelling.text, "%s%s", i > 0 ? "," : "",
                    say((double)list->at[i]).text);
    return spelling;
}

/* "" where nothing is chosen. */
static struct spelling spell(const struct probe_choices *choices, size_t field)
{
    struct spelling spelling = {""};
    if (field == FIELD_BLOCK)
        return spell_list(&choices->blocks, say_size);
    if (field == FIELD_DEPTH)
        return spell_list(&choices->depths, say_id);
    if (field == FIELD_SIZE && choices->size_bytes > 0)
        text_copy(spelling.text, sizeof spelling.text, say_size((double)choices->size_bytes).text);
    if (field == FIELD_TIME && choices->time_ns > 0)
        text_format(spelling.text, sizeof spelling.text, "%gs", seconds_of(choices->time_ns));
    if (field == FIELD_JOBS && choices->jobs > 0)
        text_format(spelling.text, sizeof spelling.text, "%u", choices->jobs);
    if (field == FIELD_MIX && choices->mix.is_given)
        text_format(spelling.text, sizeof spelling.text, "%u", choices->mix.read_pct);
    return spelling;
}

static bool parse(struct probe_choices *choices, size_t field, const char *text)
{
    const bool clears = text_equal(text, USUAL);
    switch (field) {
    case FIELD_SIZE:
        choices->size_bytes = 0;
        return clears || (parse_size(text, &choices->size_bytes) && choices->size_bytes > 0);
    case FIELD_TIME:
        choices->time_ns = 0;
        return clears || (parse_duration(text, NS_PER_S, &choices->time_ns) &&
                          choices->time_ns >= NS_PER_MS && choices->time_ns <= 86400 * NS_PER_S);
    case FIELD_BLOCK:
        choices->blocks.count = 0;
        return clears || probe_parse_blocks(text, &choices->blocks);
    case FIELD_JOBS:
        choices->jobs = 0;
        return clears || probe_parse_jobs(text, &choices->jobs);
    case FIELD_MIX:
        choices->mix.is_given = false;
        return clears || probe_parse_mix(text, &choices->mix);
    default:
        choices->depths.count = 0;
        return clears || probe_parse_depths(text, &choices->depths);
    }
}

void probe_form_draw(const struct probe_form *form, const struct probe_offer *offer,
                     struct area line)
{
    for (size_t i = 0; i < FIELDS; i++) {
        if (!is_taken(offer, i))
            continue;
        const struct spelling chosen = spell(&form->choices, i);
        const struct spelling usual = spell(&offer->defaults, i);
        const enum style style = chosen.text[0] != '\0' ? STYLE_KEY : STYLE_PLAIN;
        put_format(&line, STYLE_DIM, " %s ", fields[i].name);
        const bool is_asked = form->prompt != NULL && form->prompt->question == fields[i].question;
        put_format(&line, is_asked ? STYLE_CHOSEN : style, "[%s]",
                   text_or(chosen.text, text_or(usual.text, USUAL)));
        put_spaces(&line, STYLE_PLAIN, 1);
    }
}

static prompt_answer accept_field;

static void ask_from(struct probe_form *form, size_t field)
{
    while (field < FIELDS && !is_taken(form->offer, field))
        field++;
    form->field = field;
    if (field < FIELDS)
        prompt_ask(form->prompt, fields[field].question,
                   text_or(spell(&form->choices, field).text, USUAL), accept_field, form);
}

static void accept_field(void *context, const char *text)
{
    struct probe_form *form = context;
    struct probe_choices changed = form->choices;
    /* Its spelling may be rounded, so an answer that leaves it must not be read again. */
    const bool stays = text_equal(text, spell(&changed, form->field).text);
    const bool is_valid = stays || parse(&changed, form->field, text);
    if (is_valid)
        form->choices = changed;
    else
        prompt_say(form->prompt, "The %s cannot be '%s'; give %s, or " USUAL ".",
                   fields[form->field].name, text, fields[form->field].wanted);
    ask_from(form, form->field + is_valid);
}

void probe_form_edit(struct probe_form *form, const struct probe_offer *offer,
                     struct prompt *prompt)
{
    form->offer = offer;
    form->prompt = prompt;
    ask_from(form, 0);
}
