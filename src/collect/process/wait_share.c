#include "collect/process/wait_share.h"

enum { LEAST_LOOKS = 4 };

void wait_looks_count(struct wait_looks *looks, enum wait_kind kind, bool has_run)
{
    looks->all++;
    looks->accounted += kind == WAIT_ACCOUNTED;
    looks->unaccounted += kind == WAIT_UNACCOUNTED;
    looks->in_ring += kind == WAIT_IN_RING;
    looks->in_last_wait = kind == WAIT_ACCOUNTED && !has_run ? looks->in_last_wait + 1 : 0;
}

double wait_share_pct(const struct wait_looks *looks, double delay_share, bool uses_storage)
{
    const double per_look = looks->all >= LEAST_LOOKS ? 1.0 / looks->all : UNKNOWN;
    const uint32_t in_ring = uses_storage ? looks->in_ring : 0;
    /* The kernel adds a wait when it ends, so one that began earlier can pass the interval. It
     * has nothing for a task that is older than the setting, and may count a ring's sleep. */
    const bool is_accounted = delay_share > 0 && delay_share < 1.1 && looks->in_ring == 0;
    double share = (looks->accounted + looks->unaccounted + in_ring) * per_look;
    if (is_accounted)
        share = delay_share + or_zero((looks->unaccounted + looks->in_last_wait) * per_look);
    return share > 1 ? 100 : rounded(100 * share);
}
