/* The table of devices, and which of them is the chosen one. */
#pragma once

#include "ui/state/shown.h"
#include "ui/widgets/grid.h"

/* A zeroed one follows the busiest device. */
struct device_list {
    struct table_pane table;
    struct disk_row total;
    size_t most_devices; /* that were listed lately; the panes stay below them */
    uint64_t most_devices_at;
};

/* Arranges the shown frame's rows, and returns the chosen one or NULL. */
const struct disk_row *device_list_fill(struct device_list *list, const struct shown *shown);
void device_list_choose(struct device_list *list, const char *device);
int device_list_height(const struct device_list *list, const struct shown *shown);
/* Returns what its visible columns need. */
uint64_t device_list_draw(struct device_list *list, const struct shown *shown, struct area area);
/* Only that row, whether or not it is selected. It takes its lines from the area. */
uint64_t device_list_draw_one(struct device_list *list, const struct shown *shown,
                              struct area *area, const struct disk_row *row);
/* For the keys that choose a row or an order. */
bool device_list_take(struct device_list *list, const struct shown *shown,
                      struct input_event input);
