/* The times of single requests: a histogram, and a heat map over time. Slow is at the top. */
#pragma once

#include "ui/state/shown.h"

void latency_panes_draw(const struct shown *shown, struct area area, const char *device);
