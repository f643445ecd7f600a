#include "ui/panes/time_axis.h"

#include <inttypes.h>

#include "util/text.h"

enum { TICK_DISTANCE = 12, NARROW_TICK_DISTANCE = 7, MOST_COLUMNS = 2048 };

struct axis {
    struct area line;
    const int64_t *edges_ns;
    bool taken[MOST_COLUMNS];
};

/* -1 if it is outside. */
static int column_of(const struct axis *axis, int64_t ns)
{
    if (ns <= axis->edges_ns[0] || ns > axis->edges_ns[axis->line.width])
        return -1;
    int column = axis->line.width - 1;
    while (column > 0 && ns <= axis->edges_ns[column])
        column--;
    return column;
}

/* Nothing is written over, and a label keeps its distance. */
static void put_at(struct axis *axis, int column, enum style style, const char *text)
{
    const int width = shown_width(text);
    const int margin = width > 1;
    struct area rest = axis->line;
    if (column < 0 || column + width > rest.width)
        return;
    for (int i = MAX(column - margin, 0); i < MIN(column + width + margin, rest.width); i++)
        if (axis->taken[i])
            return;
    memset(&axis->taken[column], true, (size_t)width);
    cut_left(&rest, column);
    put_text(&rest, style, text);
}

static void put_findings(struct axis *axis, const struct shown *shown, const char *device)
{
    for (size_t i = 0; i < shown_finding_count(shown); i++) {
        const struct finding *finding = shown_finding(shown, i);
        const int column = column_of(axis, finding->start.ns + 2 * NS_PER_MS);
        if (column >= 0 && finding->start.ns < shown->frame.time.ns &&
            shown_concerns(shown, finding->device, device))
            put_at(axis, column, STYLE_ALARM, "!");
    }
}

static void put_notes(struct axis *axis, const struct shown *shown)
{
    const struct timeline *notes = shown->data->notes;
    for (size_t i = 0; i < notes->event_count; i++)
        if (notes->events[i].time.ns <= shown->frame.time.ns)
            put_at(axis, column_of(axis, notes->events[i].time.ns), STYLE_KEY,
                   (char[]){notes->events[i].text[0], '\0'});
}

static int64_t tick_step_ms(int64_t least_ms)
{
    static const int32_t steps_ms[] = {10,      20,      50,       100,      200,      500,
                                       1000,    2000,    5000,     10000,    15000,    30000,
                                       60000,   120000,  300000,   600000,   900000,   1800000,
                                       3600000, 7200000, 10800000, 21600000, 43200000, 86400000};
    for (size_t i = 0; i < COUNT_OF(steps_ms); i++)
        if (steps_ms[i] >= least_ms)
            return steps_ms[i];
    return (least_ms / 86400000 + 1) * 86400000;
}

static struct phrase say_age(int64_t ms, int64_t step_ms)
{
    struct phrase age = {""};
    if (step_ms >= 86400000)
        text_format(age.text, sizeof age.text, "-%" PRId64 "d", ms / 86400000);
    else if (step_ms >= 3600000)
        text_format(age.text, sizeof age.text, "-%" PRId64 "h", ms / 3600000);
    else if (step_ms >= 60000)
        text_format(age.text, sizeof age.text, "-%" PRId64 "m", ms / 60000);
    else
        text_format(age.text, sizeof age.text, "-%gs", (double)ms / 1000);
    return age;
}

/* The step is chosen anew at each tick, since a recording's samples are longer than those that
 * follow them. */
static void put_ticks(struct axis *axis)
{
    const int width = axis->line.width;
    const int distance = width < 3 * TICK_DISTANCE ? NARROW_TICK_DISTANCE : TICK_DISTANCE;
    const int64_t *edges_ns = axis->edges_ns;
    int64_t age_ms = 0;
    for (int tick = 0, column = width - 1; tick <= 2 * width / distance && column >= 0; tick++) {
        /* Rounded well down, so that an interval's jitter moves neither the step nor a label. */
        const int across = MIN(distance, column + 1);
        const int64_t column_ns =
            (edges_ns[column + 1] - edges_ns[column + 1 - across]) / across / 16 * 15;
        const int64_t step_ms = tick_step_ms(distance * (column_ns / NS_PER_MS));
        age_ms = (age_ms / step_ms + 1) * step_ms;
        const double ns = (double)edges_ns[width] - (double)age_ms * 1e6;
        const struct phrase age = say_age(age_ms, step_ms);
        column = ns > 0 ? column_of(axis, (int64_t)ns - column_ns / 4) : -1;
        if (column >= 0)
            put_at(axis, MAX(column - shown_width(age.text) / 2, 0), STYLE_DIM, age.text);
    }
}

void time_axis_draw(const struct shown *shown, struct area line, const int64_t *edges_ns,
                    const char *device)
{
    struct axis axis = {.line = cut_left(&line, MOST_COLUMNS), .edges_ns = edges_ns};
    if (axis.line.width <= 0)
        return;
    const struct phrase end =
        shown_is_past(shown) ? timestamp_clock(shown->frame.time) : (struct phrase){"now"};
    put_findings(&axis, shown, device);
    put_notes(&axis, shown);
    put_at(&axis, axis.line.width - shown_width(end.text), STYLE_DIM, end.text);
    put_ticks(&axis);
}
