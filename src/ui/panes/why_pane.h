/* What the key w shows: the verdict on the last seconds before the moment on the screen. */
#pragma once

#include "ui/state/shown.h"
#include "why/inquiry.h"

/* On the last seconds before the moment shown. In the past, it learns how the devices behave from
 * so many samples before those. */
void why_inquire(const struct shown *shown, struct inquiry *inquiry, uint64_t most_learnt);
void why_pane_draw(const struct shown *shown, struct area area);
