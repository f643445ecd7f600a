/* The first line: the tabs, and what dmon is doing. */
#pragma once

#include "ui/state/shown.h"

/* Fills `tabs` with where each is, for the mouse. */
void header_draw(const struct shown *shown, struct area line, size_t view,
                 struct area tabs[MOST_VIEWS]);
