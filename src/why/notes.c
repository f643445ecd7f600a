#include "why/notes.h"

#include <inttypes.h>

#include "model/tables/events.h"
#include "model/tables/latencies.h"
#include "util/text.h"

const char *notes_next(const struct frame *frame, const char *word, size_t *index)
{
    const struct table *events = frame_table(frame, &why_note_schema);
    while (*index < events->count) {
        const struct event_row *event = table_row(events, (*index)++);
        const char *rest = text_after(text_or(event->text, ""), word);
        if (rest != NULL && (*rest == ' ' || *rest == '\0'))
            return rest + (*rest == ' ');
    }
    return NULL;
}

enum { CELLS = OP_KINDS * MODEL_SIZES * MODEL_DEPTHS, KEY_MAX = 32 };

/* The model's sums but those of its users, in turn, each with its key; then NULL. */
static struct tally *tally_at(struct device_model *model, size_t index, char key[KEY_MAX])
{
    if (index < CELLS) {
        const size_t op = index / MODEL_DEPTHS / MODEL_SIZES;
        const size_t size = index / MODEL_DEPTHS % MODEL_SIZES;
        const size_t depth = index % MODEL_DEPTHS;
        text_format(key, KEY_MAX, "%s:%uk:%u", op_words[op], 4U << 2 * size, 1U << depth);
        return &model->cells[op][size][depth];
    }
    index -= CELLS;
    if (index < OP_KINDS) {
        text_format(key, KEY_MAX, "usual:%s", op_words[index]);
        return &model->usual[index];
    }
    index -= OP_KINDS;
    text_copy(key, KEY_MAX, index == 0 ? "busy" : "sequential");
    if (index > 1)
        return NULL;
    return index == 0 ? &model->busy : &model->sequential;
}

static void add_tally(struct buf *out, const char *key, const struct tally *tally)
{
    const double sums[] = {tally->seconds, tally->requests, tally->kib, tally->time_s};
    char number[NUMBER_TEXT_MAX];
    for (size_t i = 0; tally->seconds > 0 && i < COUNT_OF(sums); i++) {
        format_trimmed(number, sums[i], i + 1 < COUNT_OF(sums) ? 1 : 6);
        if (i == 0)
            buf_printf(out, " %s=%s", key, number);
        else
            buf_printf(out, ",%s", number);
    }
}

void model_add_text(struct buf *out, const struct device_model *model)
{
    struct device_model copy = *model;
    char key[KEY_MAX];
    const struct tally *tally = NULL;
    buf_printf(out, "id=%" PRIu32, model->id_hash);
    add_tally(out, "worse", &(struct tally){.seconds = model->worse_s});
    for (size_t i = 0; (tally = tally_at(&copy, i, key)) != NULL; i++)
        add_tally(out, key, tally);
    for (size_t i = 0; i < MODEL_USERS; i++) {
        text_format(key, sizeof key, "user:%" PRIu32, model->users[i].name_hash);
        add_tally(out, key, &model->users[i].did);
    }
}

static struct tally parse_tally(const char *text)
{
    double sums[4] = {0};
    char word[NUMBER_TEXT_MAX];
    for (size_t i = 0; i < COUNT_OF(sums) && text_next_word(&text, ',', word, sizeof word); i++)
        if (!scan_decimal(&(const char *){word}, &sums[i]))
            return (struct tally){0};
    return (struct tally){sums[0], sums[1], sums[2], sums[3]};
}

void model_from_text(struct device_model *model, const char *text)
{
    char word[KEY_MAX + 4 * NUMBER_TEXT_MAX];
    char key[KEY_MAX];
    size_t users = 0;
    memset(model, 0, sizeof *model);
    while (text_next_word(&text, ' ', word, sizeof word)) {
        char *value = strchr(word, '=');
        uint64_t hash = 0;
        if (value == NULL)
            continue;
        *value++ = '\0';
        if (text_equal(word, "id") && parse_u64(value, &hash))
            model->id_hash = (uint32_t)hash;
        if (text_equal(word, "worse"))
            model->worse_s = parse_tally(value).seconds;
        if (users < MODEL_USERS && parse_u64(text_or(text_after(word, "user:"), ""), &hash))
            model->users[users++] = (struct model_user){(uint32_t)hash, parse_tally(value)};
        struct tally *tally = NULL;
        for (size_t i = 0; (tally = tally_at(model, i, key)) != NULL; i++)
            if (text_equal(key, word))
                *tally = parse_tally(value);
    }
}
