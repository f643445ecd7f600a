#include "ui/panes/verdict_line.h"

#include "ui/panes/why_pane.h"
#include "util/text.h"

/* A finding stays on the screen this long after it has ended. */
#define FINDING_GRACE_S 10.0
/* An inquiry reads many samples, so one serves for a few. */
#define VERDICT_LASTS_S 4.5
enum { MOST_LEARNT = 30 };

struct found {
    const struct finding *best; /* may be NULL */
    size_t count;
};

/* One that goes on comes first, then one on the chosen device, then the latest. */
static int rank_of(const struct shown *shown, const struct finding *finding, const char *device)
{
    return 2 * (finding->end.ns >= shown->frame.time.ns) +
           shown_concerns(shown, finding->device, device);
}

static struct found find(const struct shown *shown, const char *device)
{
    struct scope scope = {.selection = &shown->choices->selection, .frame = &shown->frame};
    struct found found = {NULL, 0};
    for (size_t i = 0; i < shown_finding_count(shown); i++) {
        const struct finding *finding = shown_finding(shown, i);
        if (!finding_is_near(finding, shown->frame.time,
                             shown_is_replay(shown) ? 0 : FINDING_GRACE_S) ||
            !scope_has(&scope, finding->device))
            continue;
        found.count++;
        if (found.best == NULL ||
            rank_of(shown, finding, device) >= rank_of(shown, found.best, device))
            found.best = finding;
    }
    scope_free(&scope);
    return found;
}

/* From the finding's data, for a line that has no room for its sentences. */
static void say_briefly(const struct finding *finding, char *text, size_t size)
{
    const char *culprits = text_or(finding->culprits, "");
    const int culprit_length = (int)strcspn(culprits, "\n");
    text_copy(text, size, kind_words[finding->kind]);
    if (finding->device[0] != '\0')
        text_append(text, size, " on %s", finding->device);
    text_append(text, size, ". ");
    if (finding->program[0] != '\0' && culprit_length > 0)
        text_append(text, size, "%s waits behind %.*s. ", finding->program, culprit_length,
                    culprits);
    else if (finding->program[0] != '\0')
        text_append(text, size, "%s waits for it. ", finding->program);
    text_append(text, size, "w says more.");
}

/* Cuts sentences off the end until it fits. False if even the first does not. */
static bool fit_sentences(char *text, int width)
{
    for (size_t at = strlen(text); at > 1; at--)
        if (text[at - 1] == ' ' && text[at - 2] == '.' && shown_width(text) > width)
            text[at - 1] = '\0';
    return shown_width(text) <= width;
}

static struct verdict_cause cause_of(const struct finding *finding)
{
    struct verdict_cause cause = {.kind = finding->kind};
    text_copy(cause.device, sizeof cause.device, finding->device);
    text_format(cause.culprit, sizeof cause.culprit, "%.*s",
                (int)strcspn(text_or(finding->culprits, ""), "[\n"),
                text_or(finding->culprits, ""));
    text_format(cause.text, sizeof cause.text, "%.*s.", (int)finding->evidence_length,
                finding->text);
    say_briefly(finding, cause.brief, sizeof cause.brief);
    return cause;
}

/* Whole sentences only, and never without the culprit. `heading` goes before the full ones. */
static void put_cause(struct area line, enum style style, struct verdict_cause cause,
                      const char *heading, enum style heading_style)
{
    if (fit_sentences(cause.text, line.width - shown_width(heading)) &&
        strstr(cause.text, cause.culprit) != NULL) {
        put_text(&line, heading_style, heading);
        put_text(&line, style, cause.text);
        return;
    }
    fit_sentences(cause.brief, line.width);
    put_cut(&line, style, cause.brief);
}

static void draw_finding(const struct shown *shown, struct area line, struct found found)
{
    const bool goes_on = found.best->end.ns >= shown->frame.time.ns;
    char more[40];
    text_format(more, sizeof more, "  +%zu more: %zu ", found.count - 1, view_named("events") + 1);
    if (found.count > 1)
        put_right(&line, STYLE_KEY, more);
    /* In the past, its text is still that of its whole length. */
    text_format(more, sizeof more, "  until %s ", timestamp_clock(found.best->end).text);
    if (found.best->end.ns > shown->frame.time.ns && shown_is_past(shown))
        put_right(&line, STYLE_DIM, more);
    put_text(&line, goes_on ? STYLE_ALARM : STYLE_DIM, " ! ");
    put_cause(line, goes_on ? STYLE_BOLD : STYLE_DIM, cause_of(found.best), "", STYLE_PLAIN);
}

static bool is_current(const struct shown *shown, const struct verdict *verdict)
{
    const double age_s = seconds_of(shown->frame.time.ns - verdict->time_ns);
    const bool stands_still = shown_is_replay(shown) ? !shown->data->playing : shown->paused;
    if (age_s == 0)
        return true;
    return !stands_still && age_s > 0 && age_s < min_known(VERDICT_LASTS_S, verdict->seconds / 2);
}

static void inquire(const struct shown *shown, struct verdict *verdict)
{
    struct inquiry inquiry;
    why_inquire(shown, &inquiry, MOST_LEARNT);
    verdict->time_ns = shown->frame.time.ns;
    verdict->seconds = inquiry.overview.seconds;
    verdict->count = MIN(inquiry.cause_count, KEPT_CAUSES);
    for (size_t i = 0; i < verdict->count; i++)
        verdict->causes[i] = cause_of(inquiry.causes[i]);
    inquiry_free(&inquiry);
}

static void draw_cause(struct verdict *verdict, const struct shown *shown, struct area line,
                       const char *device)
{
    if (!is_current(shown, verdict))
        inquire(shown, verdict);
    size_t chosen = 0;
    for (size_t i = verdict->count; i-- > 0;)
        if (shown_concerns(shown, verdict->causes[i].device, device))
            chosen = i;
    if (verdict->count == 0)
        return;
    const enum kind kind = verdict->causes[chosen].kind;
    const bool is_calm = kind == KIND_not_storage || kind == KIND_healthy;
    char heading[64] = "";
    if (!is_calm)
        text_format(heading, sizeof heading, "%s: ", kind_words[kind]);
    else if (selection_narrows(&shown->choices->selection))
        text_copy(heading, sizeof heading, "On the selected devices: ");
    put_spaces(&line, STYLE_PLAIN, 1);
    put_cause(line, is_calm ? STYLE_DIM : STYLE_PLAIN, verdict->causes[chosen], heading,
              is_calm ? STYLE_DIM : STYLE_WARM);
}

void verdict_line_draw(struct verdict *verdict, const struct shown *shown, struct area line,
                       const char *device)
{
    const struct found found = find(shown, device);
    if (found.best != NULL)
        draw_finding(shown, line, found);
    else if (shown_selects_nothing(shown))
        put_text(&line, STYLE_WARM, " " NOTHING_SELECTED);
    else if (!shown->choices->no_panes) /* without them, too little is collected to tell */
        draw_cause(verdict, shown, line, device);
}
