/* The busiest device's %busy over the whole file, and under it the findings, the notes and the
 * place. */
#pragma once

#include "ui/state/shown.h"

/* Returns the part of the area that stands for time. */
struct area replay_timeline_draw(const struct shown *shown, struct area area);
