/* The page cache in one line, above most views. */
#pragma once

#include "ui/state/shown.h"

/* Takes its line from the area. */
void cache_line_draw(const struct shown *shown, struct area *area);
