/* The times of requests as bars. Slow is at the top. */
#pragma once

#include "model/histogram.h"
#include "ui/term/canvas.h"

void histogram_draw(struct area area, const struct histogram *histogram);
