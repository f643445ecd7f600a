/* A moment together with the UTC offset it was written in, so that a log reads the same anywhere.
 */
#pragma once

#include "util/number.h"

struct timestamp {
    int64_t ns; /* since 1970, UTC */
    int32_t offset_s;
};

#define NS_PER_DAY (86400 * NS_PER_S)

/* Pasted figures may lack a date, or any time. They are counted from these days, which lie beyond
 * every date that dmon reads, so that they compare and subtract as others do. No date is shown. */
#define UNDATED_NS (84000 * NS_PER_DAY) /* plus the time of day: 03:04:05 */
#define UNCLOCKED_NS \
    (88000 * NS_PER_DAY)                 /* plus the time since the first sample began: +00:00:05 */
#define NUMBERED_NS (92000 * NS_PER_DAY) /* plus a second for each sample: #5 */

static inline bool timestamp_has_date(struct timestamp time)
{
    return time.ns < UNDATED_NS - 1000 * NS_PER_DAY; /* an interval may begin before such a day */
}

static inline bool timestamp_has_clock(struct timestamp time)
{
    return time.ns < UNCLOCKED_NS - 1000 * NS_PER_DAY;
}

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
