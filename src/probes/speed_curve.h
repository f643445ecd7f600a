/* The bytes that a step moved, over its time, and the cliff in that: where it fell and stayed down.
 */
#pragma once

#include "util/base.h"

enum { CURVE_TICKS = 2048 };

/* Zeroed but for `length_ns`, it is empty. What ends later goes into the last tick. */
struct speed_curve {
    int64_t length_ns;
    struct {
        int64_t last_ns; /* when its last request ended */
        uint64_t bytes;
    } ticks[CURVE_TICKS];
};

/* Without a cliff, both speeds are the mean, and `bytes` and `seconds` are unknown. */
struct cliff {
    double before_kib_s, after_kib_s, bytes, seconds;
};

void speed_curve_add(struct speed_curve *curve, int64_t at_ns, uint64_t bytes);
void speed_curve_merge(struct speed_curve *into, const struct speed_curve *from);
/* `in_flight_bytes` is how much can end at one moment. */
struct cliff speed_curve_find_cliff(const struct speed_curve *curve, double in_flight_bytes);
