/* Figures as lines of dots or as bars, and the scale that suits them. */
#pragma once

#include "model/column.h"
#include "ui/term/canvas.h"

enum { MOST_LINES = 3, SCALE_WIDTH = 6 };
/* In place of a value, where time is missing. */
#define PLOT_GAP (-1.0)

struct line {
    const double *values; /* DOTS_ACROSS for each cell; a line breaks where one is unknown */
    enum style style;
    char letter; /* stands at its end */
};

struct plot {
    struct line lines[MOST_LINES];
    size_t line_count, points;
    enum unit unit; /* times get a logarithmic scale */
};

/* Draws the scale, the lines and their letters, side by side. Returns the peak. */
double plot_draw(struct area scale, struct area dots, struct area letters, const struct plot *plot);
/* Only a scale of counts, from 0. Returns its top, which is at least 1. */
double plot_draw_scale(struct area area, double peak);
/* A bar in each column, from the bottom, scaled to `top`. 0 is a line, and unknown is blank. */
void plot_draw_bars(struct area area, const double *values, size_t count, double top,
                    enum style style);
