/* The cache's curve: hits over the size of the cache, and what that means in words. */
#pragma once

#include "ui/state/shown.h"

/* For a frame that has a row of the curve. */
void cache_curve_draw(const struct shown *shown, struct area area);
