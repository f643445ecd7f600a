/* Chooses what a recording keeps of a table: the selected rows, and of a table with a `trimming`
 * those that matter and the sums of the others. */
#pragma once

#include "model/selection.h"

/* Adds the rows to `kept`, whose time is the frame's. Their texts stay the frame's. */
void trim_table(const struct table *table, const struct frame *frame,
                const struct selection *selection, struct frame *kept);
