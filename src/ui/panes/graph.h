/* Framed graphs of a device's figures up to the moment shown, over the span that was zoomed to. */
#pragma once

#include "ui/state/shown.h"
#include "ui/widgets/plot.h"

struct graph {
    const char *title; /* NULL for the device's name */
    struct graph_line {
        const char *key, *name; /* a NULL key ends them; each name has its own initial */
        enum style style;
    } lines[MOST_LINES];
    bool keeps_names; /* in a narrow pane they stay whole, and the title goes instead */
};

enum { GRAPHS = 4, LEAST_GRAPH_HEIGHT = 5 };

/* Speed, latency, requests and queue. */
extern const struct graph device_graphs[GRAPHS];

/* Fills the area with all four, or with the two that the user has turned to. `name` is what the
 * titles call the device. Returns whether two were left out. */
bool graphs_draw(const struct shown *shown, struct area area, const char *device, const char *name,
                 const struct graph graphs[GRAPHS]);
