/* What the names in a pasted header mean. A table is read by these, never by its position. */
#pragma once

#include "model/tables/disks.h"

struct paste_field {
    const struct column *column; /* NULL for one that dmon has no use for */
    double scale;                /* to the column's unit */
    bool is_amount;              /* of the whole interval, where the column is its rate */
};

/* `op` is the kind of request whose rate stood last before it, or OP_KINDS; it is kept up to date.
 * False if the name is unknown. */
bool paste_field_named(const char *name, enum op *op, struct paste_field *field);
/* Takes a number with either decimal mark and perhaps a unit, a word, or "-". False if the text
 * does not fit the field. A figure that the row has already is added to. */
bool paste_field_take(const struct paste_field *field, const char *text, struct frame *frame,
                      struct disk_row *row);
bool paste_number(const char *text, double *number, char *suffix);
