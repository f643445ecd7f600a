#include "probes/fit.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, size_t count)
{
    if (count == 0)
        return UNKNOWN;
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct line fit_line(const double *x, const double *y, size_t count)
{
    double values[FIT_POINTS * FIT_POINTS];
    size_t found = 0;
    /* Between close points, the noise is larger than the rise. */
    for (size_t a = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            if (x[b] > x[a] && x[b] - x[a] >= (x[count - 1] - x[0]) / 8)
                values[found++] = (y[b] - y[a]) / (x[b] - x[a]);
    const double slope = median_of(values, found);
    /* The points nearest to zero depend least on the slope. */
    for (found = 0; found < (count + 1) / 2; found++)
        values[found] = y[found] - slope * x[found];
    return (struct line){known(slope) ? median_of(values, found) : UNKNOWN, slope};
}

double fit_spread(double *values, size_t count)
{
    if (count < 3 || !known(median_of(values, count)))
        return UNKNOWN;
    return (values[count - 1 - count / 4] - values[count / 4]) / 2;
}
