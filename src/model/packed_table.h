/* A table as one block of bytes, for the history and for the way to or from a worker. Figures that
 * are unknown or 0, as most are, take two bits. Workers are forks, so its pointers to constants
 * hold in them too. */
#pragma once

#include "model/frame.h"

struct packed_table {
    size_t size; /* of all of it; a multiple of 8 */
    const struct schema *schema;
    struct table_state state;
    size_t count;
    struct packed_row {
        uint32_t key_hash, offset;
    } rows[];
};

/* Adds it to `out`, whose length must be a multiple of 8. */
void table_pack(const struct table *table, struct buf *out);
/* Replaces the frame's table. The rows get the frame's time, and their texts point into `packed`.
 */
void table_unpack(const struct packed_table *packed, struct frame *frame);
/* For a table that lasts: keeps the frame's rows in `standing`, or if it has none gives it those.
 */
void table_stand(struct buf *standing, const struct schema *schema, struct frame *frame);
/* Unpacks only the row with that key. `hint` keeps its position from one call to the next. */
bool packed_table_find(const struct packed_table *packed, const char *key, size_t *hint, void *row);
