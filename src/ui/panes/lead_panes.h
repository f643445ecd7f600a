/* Leads on the screen. */
#pragma once

#include "ui/state/places.h"
#include "ui/state/shown.h"

/* A device's programs and its files, side by side. */
void lead_panes_draw(const struct shown *shown, struct area area, const struct disk_row *row);
/* The leads of what is open, to choose from. */
void lead_list_draw(struct place *place, const struct shown *shown, struct area area,
                    const char *title);
/* False also for a move beyond either end. */
bool lead_list_take(struct places *places, const struct shown *shown, struct input_event input);
