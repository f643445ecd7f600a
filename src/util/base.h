/* The few types, constants and macros that every module uses. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __FAST_MATH__
#error "dmon marks unknown figures with NaN, which -ffast-math does not preserve"
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MAX(low, MIN(x, high))
#define PRINTF_LIKE(pattern, first) __attribute__((format(printf, pattern, first)))

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)
/* The kernel counts in these on every device, 4Kn ones too. */
#define SECTOR_BYTES UINT64_C(512)

/* An unknown figure is NaN, so whatever is computed from it is unknown too. */
#define UNKNOWN ((double)NAN)

static inline bool known(double figure)
{
    return !isnan(figure);
}

static inline double or_zero(double figure)
{
    return known(figure) ? figure : 0;
}

/* A mean over nothing is unknown, neither 0 nor infinite. */
static inline double ratio(double amount, double per)
{
    return per > 0 ? amount / per : UNKNOWN;
}

/* Read-ahead can fetch more than was asked for, which is no less than no hits. */
static inline double hit_pct_of(double fetched, double asked)
{
    const double missed = ratio(fetched, asked);
    return missed > 1 ? 0 : 100 * (1 - missed);
}

/* The sum of what is known; unknown only if both are. */
static inline double add_known(double a, double b)
{
    return known(a) ? a + or_zero(b) : b;
}

/* fmax, fmin and round in all but name. With these inline, gcc leaves no call into libm, whose
 * pages would be a twentieth of dmon's resident memory. */
static inline double max_known(double a, double b)
{
    return a > b || !known(b) ? a : b;
}

static inline double min_known(double a, double b)
{
    return a < b || !known(b) ? a : b;
}

static inline double rounded(double figure)
{
    return figure < 0 ? ceil(figure - 0.5) : floor(figure + 0.5);
}

/* For a sort with the larger first: by the first pair of figures that differ. 0 if none does. */
static inline int larger_first(const double pairs[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (pairs[i][0] != pairs[i][1])
            return pairs[i][0] > pairs[i][1] ? -1 : 1;
    return 0;
}

static inline double seconds_of(int64_t ns)
{
    return (double)ns / 1e9;
}
