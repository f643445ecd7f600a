/* The table `curve`: while tracing, one row on the hits that the recent reads would have at every
 * size of cache. Its figures are unknown while too little has been read. */
#pragma once

#include "model/frame.h"

enum { CURVE_POINTS = 64 };

struct curve_row {
    ROW_STAMP;
    double working_set_bytes;
    double cache_bytes, hit_pct;         /* today's: what is cached, and the free memory */
    double enough_bytes, enough_hit_pct; /* beyond which more cache gives little */
    double first_pct, streamed_pct;      /* reads of what was not read before; those in sequence */
    double missed_pct;                   /* measured, and no estimate */
    double step_bytes;
    const char *hits; /* in per cent at each multiple of the step, separated by spaces */
};

extern const struct schema curve_schema;

void curve_set_points(struct curve_row *curve, const double hits[CURVE_POINTS],
                      struct arena *texts);
/* Returns their number, which is 0 if the curve is unknown. */
size_t curve_points(const struct curve_row *curve, double hits[CURVE_POINTS]);
/* How much more cache would help: 0 if none would, and unknown if it is too early to say. */
double curve_wanted_bytes(const struct curve_row *curve);
/* The share of the misses that twice the cache would spare; unknown if the curve cannot say. */
double curve_spared_by_double(const struct curve_row *curve);
/* What it means, in a few sentences. */
void curve_explain(const struct curve_row *curve, struct buf *out);
