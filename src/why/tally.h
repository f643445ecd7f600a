/* Sums over the samples that had requests of one sort. Old samples fade as new ones are added. */
#pragma once

#include "why/load.h"
#include "why/parameters.h"

struct tally {
    double seconds, requests, kib, time_s;
};

static inline double tally_ms(const struct tally *tally)
{
    return 1000 * ratio(tally->time_s, tally->requests);
}

/* What like requests of this size would take at most. Time grows no faster than size. */
static inline double tally_scaled_ms(const struct tally *tally, double size_kib)
{
    return tally_ms(tally) * max_known(1, ratio(size_kib * tally->requests, tally->kib));
}

static inline void tally_add(struct tally *sum, struct tally more)
{
    const double kept = min_known(1, ratio(MODEL_MEMORY_S, sum->seconds));
    *sum = (struct tally){kept * sum->seconds + more.seconds, kept * sum->requests + more.requests,
                          kept * sum->kib + more.kib, kept * sum->time_s + more.time_s};
}

static inline struct tally tally_of(const struct op_figures *requests, double seconds)
{
    return (struct tally){seconds, or_zero(requests->per_s) * seconds,
                          or_zero(requests->kib_s) * seconds, in_flight(requests) * seconds};
}

/* The factor by which a mean of so many random times may be too high. */
static inline double noise_factor(double requests)
{
    return 1 + NOISE_ALLOWANCE / sqrt(requests);
}
