/* The charts' time axis, and what is marked on it. page.js moves these when it zooms. */
#include <stdlib.h>
#include <time.h>

#include "report/html.h"
#include "util/text.h"

enum { MOST_TICKS = 8, DAY_S = 86400 };
/* Shares of the width: a time needs the first to either side, and a flag's label takes the second.
 */
#define TICK_MARGIN 0.04
#define FLAG_WIDTH 0.03

/* Half-open. */
struct span {
    size_t from, to;
};

/* As in the timeline, a time that only grazes a slot does not count for it. */
static struct span slots_between(const struct timeline *timeline, int64_t from_ns, int64_t to_ns)
{
    const size_t last = timeline_slot_of(timeline, to_ns - timeline->slot_ns / 4);
    const size_t first = timeline_slot_of(timeline, MIN(from_ns, to_ns) + timeline->slot_ns / 4);
    return (struct span){MIN(first, last), last + 1};
}

struct html_axis html_axis_of(const struct timeline *timeline, size_t step)
{
    const struct span all = slots_between(timeline, timeline->first.ns, timeline->last.ns);
    const double slot_ns = (double)MAX(timeline->slot_ns, 1);
    return (struct html_axis){.timeline = timeline,
                              .first_slot = all.from,
                              .slots = all.to - all.from,
                              .step = step,
                              .points = (all.to - all.from + step - 1) / step,
                              .origin_ns = (double)timeline->origin_ns + (double)all.from * slot_ns,
                              .point_ns = (double)step * slot_ns};
}

static double share_of_width(const struct html_axis *axis, double ns)
{
    const double share = (ns - axis->origin_ns) / axis->point_ns / (double)axis->points;
    return CLAMP(share, 0, 1);
}

static size_t point_of(const struct html_axis *axis, size_t slot)
{
    return MIN((MAX(slot, axis->first_slot) - axis->first_slot) / axis->step, axis->points - 1);
}

static struct span points_between(const struct html_axis *axis, int64_t from_ns, int64_t to_ns)
{
    const struct span slots = slots_between(axis->timeline, from_ns, to_ns);
    return (struct span){point_of(axis, slots.from), point_of(axis, slots.to - 1) + 1};
}

static int64_t tick_step_s(int64_t span_s)
{
    static const int64_t steps_s[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                      600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0; i < COUNT_OF(steps_s); i++)
        if (span_s <= steps_s[i] * MOST_TICKS)
            return steps_s[i];
    return (span_s + MOST_TICKS * DAY_S - 1) / (MOST_TICKS * DAY_S) * DAY_S;
}

/* Midnight shows its date, and a time only the digits that its step can change. */
static struct phrase tick_text(int64_t local_s, int64_t step_s)
{
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    const time_t seconds = (time_t)local_s;
    struct tm date;
    struct phrase text = {""};
    if (gmtime_r(&seconds, &date) == NULL)
        return text;
    if (local_s % DAY_S == 0)
        text_format(text.text, sizeof text.text, "%s %d", months[date.tm_mon], date.tm_mday);
    else
        text_format(text.text, sizeof text.text, "%02d:%02d", date.tm_hour, date.tm_min);
    if (local_s % DAY_S != 0 && step_s < 60)
        text_append(text.text, sizeof text.text, ":%02d", date.tm_sec);
    return text;
}

static void add_ticks(struct buf *out, const struct html_axis *axis)
{
    const struct timeline *timeline = axis->timeline;
    const int32_t offset_s = timeline->last.offset_s;
    const int64_t first_s = timeline->first.ns / NS_PER_S + offset_s;
    const int64_t last_s = timeline->last.ns / NS_PER_S + offset_s;
    const int64_t step_s = tick_step_s(last_s - first_s);
    buf_add_text(out, "<div class=\"ticks\">");
    for (int64_t local_s = (first_s / step_s + 1) * step_s; local_s <= last_s; local_s += step_s) {
        const double share = share_of_width(axis, (double)(local_s - offset_s) * 1e9);
        if (share > TICK_MARGIN && share < 1 - TICK_MARGIN)
            buf_printf(out, "<span style=\"left:%.2f%%\">%s</span>", 100 * share,
                       tick_text(local_s, step_s).text);
    }
    buf_add_text(out, "</div>");
}

void html_add_note_marks(struct buf *out, const struct html_host *host,
                         const struct html_axis *axis)
{
    const struct timeline *timeline = axis->timeline;
    buf_printf(
        out,
        "<svg class=\"shared\" aria-hidden=\"true\"><path class=\"note\" id=\"marks-%zu\" d=\"",
        host->summary->place);
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < timeline->event_count; i++) {
        const int64_t ns = timeline->events[i].time.ns;
        const size_t point = points_between(axis, ns, ns).from;
        if (point != previous)
            buf_printf(out, "M%.2f 0V1", share_of_width(axis, (double)ns) * (double)axis->points);
        previous = point;
    }
    buf_add_text(out, "\"/></svg>\n");
}

/* Findings that the list has no room for are shaded too, or their time would look healthy. Those
 * that touch become one band. */
static void add_bands(struct buf *out, const struct html_host *host, const struct html_axis *axis,
                      const struct device_summary *device, bool of_findings)
{
    bool *shaded = memory_new(axis->points + 1, sizeof *shaded);
    bool has_any = false;
    for (size_t i = 0; i < html_period_count(host); i++) {
        if (host->owners[i] != device || html_is_finding(host, i) != of_findings)
            continue;
        const struct finding *period = html_period_at(host, i);
        const struct span span = points_between(axis, period->start.ns, period->end.ns);
        for (size_t point = span.from; point < span.to; point++)
            shaded[point] = true;
        has_any = true;
    }
    if (has_any) {
        buf_printf(out, "<path class=\"%s\" d=\"", of_findings ? "finding" : "worst");
        for (size_t point = 0; point <= axis->points; point++)
            if (shaded[point] != (point > 0 && shaded[point - 1]))
                buf_printf(out, shaded[point] ? "M%zu 2V-1" : "H%zuV2z", point);
        buf_add_text(out, "\"/>");
    }
    free(shaded);
}

/* A flag that would cover the one before it shows no label. */
static void add_flags(struct buf *out, const struct html_host *host, const struct html_axis *axis,
                      const struct device_summary *device)
{
    const size_t place = host->summary->place;
    double labelled = -1;
    for (size_t i = 0; i < html_period_count(host); i++) {
        const bool is_finding = html_is_finding(host, i);
        if (host->owners[i] != device || (is_finding && !host->is_listed[i]))
            continue;
        const struct finding *period = html_period_at(host, i);
        const double share = share_of_width(axis, (double)period->start.ns);
        const bool is_crowded = is_finding && share - labelled < FLAG_WIDTH;
        if (!is_crowded)
            labelled = share;
        buf_printf(out,
                   "<a class=\"label%s%s\" id=\"flag-%zu-%zu\" href=\"#period-%zu-%zu\" "
                   "style=\"left:%.2f%%\" title=\"%s\">%s</a>",
                   is_finding ? "" : " worst", is_crowded ? " crowded" : "", place, i, place, i,
                   100 * share, kind_words[period->kind], html_period_label(host, i).text);
    }
}

void html_add_backdrop(struct buf *out, const struct html_host *host, const struct html_axis *axis,
                       const struct device_summary *device)
{
    buf_printf(out,
               "<div class=\"backdrop\"><svg viewBox=\"0 0 %zu 1\" preserveAspectRatio=\"none\" "
               "aria-hidden=\"true\">",
               axis->points);
    add_bands(out, host, axis, device, false);
    add_bands(out, host, axis, device, true);
    buf_printf(out, "<use href=\"#marks-%zu\"/></svg>", host->summary->place);
    add_ticks(out, axis);
    add_flags(out, host, axis, device);
    buf_add_text(out, "</div>\n");
}
