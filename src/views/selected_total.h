/* The row `total` for people who have chosen devices: it adds up those alone. Logs, CSV and JSON
 * keep the machine's. */
#pragma once

#include "model/selection.h"

/* Whether the selection leaves out what the machine's total counts. */
bool selection_has_own_total(const struct selection *selection);
/* Lists the selected devices that stand on no other selected one, so that a request counts once. */
void selected_total_parts(const struct selection *selection, const struct frame *frame,
                          struct listing *parts);
/* Makes the devices' figures unknown in a copy of the machine's total, so that the parts can be
 * added. */
void selected_total_begin(struct disk_row *total);
void selected_total_add(struct disk_row *total, const struct disk_row *part);
/* As selection_fill. The last row may be `total`, which the caller owns. */
void selected_total_fill(const struct selection *selection, struct arrangement arrangement,
                         const struct frame *frame, struct listing *listing,
                         struct disk_row *total);
