#include "ui/panes/replay_timeline.h"

#include "ui/widgets/plot.h"
#include "util/text.h"

static void put_at_time(const struct shown *shown, struct area line, struct timestamp time,
                        enum style style, const char *mark)
{
    const struct timeline *timeline = shown->data->timeline;
    const double share = or_zero(ratio(seconds_of(time.ns - timeline->first.ns),
                                       seconds_of(timeline->last.ns - timeline->first.ns)));
    cut_left(&line, (int)min_known(share * line.width, line.width - 1));
    put_text(&line, style, mark);
}

static void draw_activity(const struct shown *shown, struct area line)
{
    const struct timeline *timeline = shown->data->timeline;
    const int64_t cell_ns = (timeline->last.ns - timeline->first.ns) / MAX(line.width, 1);
    double values[TIMELINE_SLOTS];
    const size_t count = (size_t)MIN(line.width, TIMELINE_SLOTS);
    for (size_t i = 0; i < count; i++) {
        const int64_t from_ns = timeline->first.ns + (int64_t)i * cell_ns;
        values[i] = UNKNOWN;
        for (size_t slot = timeline_slot_of(timeline, from_ns);
             slot <= timeline_slot_of(timeline, from_ns + cell_ns); slot++)
            values[i] = max_known(values[i], shown->data->activity->peaks[slot]);
    }
    plot_draw_bars(line, values, count, 125, STYLE_FRAME);
}

static struct phrase month_and_day(struct timestamp time)
{
    struct phrase date = {""};
    text_format(date.text, sizeof date.text, "%.5s", timestamp_plain(time).text + strlen("YYYY-"));
    return date;
}

struct area replay_timeline_draw(const struct shown *shown, struct area area)
{
    struct scope scope = {.selection = &shown->choices->selection, .frame = &shown->frame};
    const struct ui_data *data = shown->data;
    const struct timeline *timeline = data->timeline;
    struct area start = cut_left(&area, 10);
    struct area end = cut_right(&area, 10);
    const bool spans_days =
        !text_equal(month_and_day(timeline->first).text, month_and_day(timeline->last).text);
    const struct area of_time = area;
    draw_line(&start, STYLE_DIM, "%s", timestamp_clock(timeline->first).text);
    draw_line(&end, STYLE_DIM, "%s", timestamp_clock(timeline->last).text);
    if (spans_days)
        draw_line(&start, STYLE_DIM, "%s", month_and_day(timeline->first).text);
    if (data->indexed_share < 1)
        draw_line(&end, STYLE_WARM, "read %.0f%%", 100 * data->indexed_share);
    else if (spans_days)
        draw_line(&end, STYLE_DIM, "%s", month_and_day(timeline->last).text);
    draw_activity(shown, cut_top(&area, 1));
    for (size_t i = 0; i < timeline->event_count; i++)
        put_at_time(shown, area, timeline->events[i].time, STYLE_KEY,
                    (char[]){timeline->events[i].text[0], '\0'});
    for (size_t i = 0; i < data->findings->count; i++)
        if (scope_has(&scope, data->findings->all[i].device))
            put_at_time(shown, area, data->findings->all[i].start, STYLE_ALARM, "!");
    put_at_time(shown, area, shown->frame.time, STYLE_CHOSEN, "^");
    scope_free(&scope);
    return of_time;
}
