#include "why/worst_periods.h"

#include "util/text.h"

static bool overlap(const struct finding *a, const struct finding *b)
{
    return text_equal(a->stack, b->stack) && a->start.ns < b->end.ns && b->start.ns < a->end.ns;
}

/* The list is in order. Of periods that overlap in one stack, only the heaviest stays. */
void worst_periods_offer(struct finding worst[WORST_PERIODS], size_t *count, struct finding period)
{
    struct finding all[WORST_PERIODS + 1];
    const size_t offered = *count + 1;
    size_t at = *count;
    memcpy(all, worst, *count * sizeof *all);
    for (; at > 0 && all[at - 1].lost_s < period.lost_s; at--)
        all[at] = all[at - 1];
    all[at] = period;
    *count = 0;
    for (size_t i = 0; i < offered; i++) {
        bool is_kept = *count < WORST_PERIODS;
        for (size_t heavier = 0; heavier < *count; heavier++)
            is_kept &= !overlap(&worst[heavier], &all[i]);
        if (is_kept)
            worst[(*count)++] = all[i];
        else
            finding_free(&all[i]);
    }
}
