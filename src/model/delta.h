/* How much a device's counters grew, and the rates that follow from it. */
#pragma once

#include "model/tables/disks.h"

/* Doubles, so that a counter that the kernel does not keep can be unknown. */
struct op_delta {
    double requests, merges, sectors, ms;
};

struct delta {
    struct op_delta op[OP_KINDS];
    double busy_ms, queue_ms;
};

/* True if a count fell: the device was re-created, and its counters cannot be subtracted. */
bool counters_restarted(const struct counters *before, const struct counters *after);
struct delta delta_between(const struct counters *before, const struct counters *after);
/* The same, with the flushes unknown if the device does not count them. */
struct delta delta_of_device(const struct device_info *info, const struct counters *before,
                             const struct counters *after);
struct call_delta {
    double other, other_ms, replies, retransmits, failures;
};

/* Also makes unknown in `delta` what NFS does not count. */
struct call_delta delta_of_calls(const struct call_counters *before,
                                 const struct call_counters *after, struct delta *delta);
struct delta delta_unknown(void);
void op_delta_add(struct op_delta *sum, const struct op_delta *part);
/* Counts add up and busy time is the larger. A time that is unknown for requests that count makes
 * the sum's unknown. */
void delta_add(struct delta *sum, const struct delta *part);
double delta_completions(const struct delta *delta);
/* Sets the row's rates, times and sizes over its interval. */
void delta_fill_row(const struct delta *delta, struct disk_row *row);
