/* A moment together with the UTC offset it was written in, so that a log reads the same anywhere.
 */
#pragma once

#include "util/number.h"

struct timestamp {
    int64_t ns; /* since 1970, UTC */
    int32_t offset_s;
};

/* With the offset of this machine's time zone at that moment. */
struct timestamp timestamp_local(int64_t ns);

static inline int64_t timestamp_ms(struct timestamp time)
{
    return time.ns / NS_PER_MS;
}

static inline struct timestamp timestamp_minus(struct timestamp time, double seconds)
{
    time.ns -=
        (int64_t)rounded(min_known(or_zero(seconds) * 1e3, (double)timestamp_ms(time))) * NS_PER_MS;
    return time;
}

struct phrase timestamp_rfc3339(struct timestamp time); /* 2026-01-02T03:04:05.123+01:00 */
struct phrase timestamp_gstat(struct timestamp time);   /* 2026-01-02 03:04:05.123456789 */
struct phrase timestamp_plain(struct timestamp time);   /* 2026-01-02 03:04:05 */
struct phrase timestamp_clock(struct timestamp time);   /* 03:04:05 */
