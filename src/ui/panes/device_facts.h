/* One device's health, space and settings. */
#pragma once

#include "ui/state/shown.h"

/* Takes what it needs from the top of the area. */
void device_facts_draw(const struct shown *shown, struct area *area, const struct disk_row *row);
