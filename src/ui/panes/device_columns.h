/* The columns of the table of devices. */
#pragma once

#include "ui/state/shown.h"

/* gstat's, and more as the width allows and the moment calls for. */
void device_columns_choose(const struct shown *shown, struct listing *devices, uint8_t *priorities);
const char *device_columns_group(const struct column *column);
