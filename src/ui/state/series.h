/* A device's figures over time, as the points of a graph. */
#pragma once

#include "ui/state/shown.h"

struct series {
    size_t points;
    double *values;   /* all the points of each column in turn */
    int64_t *ends_ns; /* of the time before the first point, and then of each */
};

/* Up to the moment shown. Those of the minute are the samples, with PLOT_GAP where time is missing;
 * with `in_pairs`, two that have shared a cell always do, so that the graph moves by whole cells
 * and half as much goes to the terminal. */
struct series series_read(const struct shown *shown, const char *device,
                          const struct column_list *columns, enum span span, size_t points,
                          bool in_pairs);
/* The threads that waited for storage, with a class in place of each column, over the chosen span.
 */
struct series series_read_waits(const struct shown *shown, size_t points);
void series_free(struct series *series);
