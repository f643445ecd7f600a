/* The share of an interval for which a thread, or any thread of a process, waited on storage. */
#pragma once

#include "collect/process/waiting.h"

/* How many looks of this interval found what. A zeroed one is ready. */
struct wait_looks {
    uint32_t all, accounted, unaccounted, in_ring;
    uint32_t in_last_wait; /* the last so many of `accounted`, between which it did not run */
};

void wait_looks_count(struct wait_looks *looks, enum wait_kind kind, bool has_run);
/* `delay_share` is what the kernel's delay accounting gives, or 0. A wait in a ring counts only
 * for a process that `uses_storage`. Unknown if neither the looks nor the accounting can tell. */
double wait_share_pct(const struct wait_looks *looks, double delay_share, bool uses_storage);
