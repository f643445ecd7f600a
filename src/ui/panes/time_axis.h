/* The line under a graph: how long ago each column was, and the findings, marks and probes. */
#pragma once

#include "ui/state/shown.h"
#include "ui/term/canvas.h"

/* Column i of the line covers the time from edges_ns[i] to edges_ns[i + 1]. */
void time_axis_draw(const struct shown *shown, struct area line, const int64_t *edges_ns,
                    const char *device);
