/* Makes a device's parties from whatever tables the sample has. */
#pragma once

#include "why/device_users.h"
#include "why/parties.h"

/* Waits come to the layer that limits them; see layer_that_limits. With `stands_in`, what no
 * process accounts for gets parties without a name. */
void gather_parties(struct parties *parties, struct device_users *users, const struct disk_row *row,
                    bool stands_in);
