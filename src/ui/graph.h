/* Graphs of a device's recent history. A 0 is drawn as a line and an unknown as nothing. */
#pragma once

#include "model/histogram.h"
#include "model/history.h"
#include "ui/canvas.h"

struct graph {
    const char *title;
    const char *key, *added_key; /* the columns whose sum it shows; the second may be NULL */
    enum style style;
};

/* The graphs side by side, each under a rule with its title and peak, up to frame `last`. */
void graphs_draw(struct area area, const struct history *history, uint64_t last, const char *device,
                 const struct graph *graphs, size_t count);
/* Bars from the bottom, scaled to `top`. A negative value marks a gap in time. */
void plot_draw(struct area area, const double *values, size_t count, double top, enum style style);
void histogram_draw(struct area area, const struct histogram *histogram);
/* A heat map has a column for each sample, the latest first, and a band for each power of two. */
enum { HEAT_BANDS = BUCKETS / BUCKET_SUBS };

struct heat_map {
    double counts[HISTORY_FRAMES][HEAT_BANDS];
    size_t columns;
};

void heat_map_draw(struct area area, const struct heat_map *map);
