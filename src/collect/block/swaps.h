/* Which devices hold swap, from /proc/swaps. */
#pragma once

#include "collect/block/inventory.h"
#include "model/frame.h"

/* Fills `swap_kib` of those devices and of `total`, if the list can be read. */
void swaps_fill(struct inventory *inventory, struct frame *frame);
