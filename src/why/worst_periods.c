#include "why/worst_periods.h"

static bool overlap(const struct finding *finding, const struct tracked *tracked)
{
    return text_equal(finding->stack, tracked->stack) &&
           finding->start.ns < tracked->episode.end.ns &&
           tracked->episode.start.ns < finding->end.ns;
}

/* False if one of those that it overlaps outweighs it; else they go. */
static bool displace_overlapped(struct findings *findings, const struct tracked *tracked,
                                double time_s)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->worst_count; i++)
        if (overlap(&findings->worst[i], tracked) && findings->worst[i].waited_s >= time_s)
            return false;
    for (size_t i = 0; i < findings->worst_count; i++) {
        struct finding period = findings->worst[i];
        findings->worst[i] = (struct finding){.open = false};
        if (overlap(&period, tracked))
            finding_free(&period);
        else
            findings->worst[kept++] = period;
    }
    findings->worst_count = kept;
    return true;
}

/* The list is ordered by the time that requests took. A stack's layers share a place in it. */
void worst_periods_offer(struct findings *findings, struct tracked *tracked)
{
    const double time_s = load_time_s(&tracked->episode.load);
    struct draft draft;
    if (!displace_overlapped(findings, tracked, time_s))
        return;
    size_t at = MIN(findings->worst_count, WORST_PERIODS - 1);
    if (at < findings->worst_count && findings->worst[at].waited_s >= time_s)
        return;
    findings->worst_count = at + 1;
    const enum kind kind = tracked_describe(tracked, findings, &draft);
    struct finding period = findings->worst[at];
    tracked_write(tracked, findings, kind, &draft, &period);
    period.waited_s = time_s;
    for (; at > 0 && findings->worst[at - 1].waited_s < time_s; at--)
        findings->worst[at] = findings->worst[at - 1];
    findings->worst[at] = period;
}
