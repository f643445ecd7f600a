/* A straight line through noisy points, by the median of the slopes between them (Theil-Sen). */
#pragma once

#include "util/base.h"

enum { FIT_POINTS = 16 };

struct line {
    double intercept, slope;
};

/* Of an array that it sorts; unknown if that is empty. */
double median_of(double *values, size_t count);
/* `x` must rise. Both figures are unknown with fewer than two points. */
struct line fit_line(const double *x, const double *y, size_t count);
/* Half the distance between the quartiles, which one wild value does not move. Sorts the array. */
double fit_spread(double *values, size_t count);
