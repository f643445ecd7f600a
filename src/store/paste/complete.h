/* Makes a frame of the figures that another program printed. */
#pragma once

#include "model/tables/disks.h"

/* Gives the rows their time, type and state and the figures that follow from others, and adds
 * `total`. A 0 that stands for "no request" becomes unknown. */
void paste_complete(struct frame *frame, const char *host);
