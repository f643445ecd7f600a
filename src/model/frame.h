/* One interval: a list of tables, of which that of the disks is the first. model/tables/ describes
 * their rows. */
#pragma once

#include "model/table.h"
#include "util/buf.h"
#include "util/memory.h"

enum { MOST_TABLES = 24 };

/* A zeroed one is empty. Texts are NULL when unknown. They belong to the frame's arena or to its
 * source, and last until the source's next frame. */
struct frame {
    struct timestamp time;
    double interval_s;
    struct table tables[MOST_TABLES];
    size_t table_count;
    bool lacks_states;  /* it is of a log without that column, so its rows only seem to be ok */
    bool before_period; /* it lies before --from, and only shows how things were until then */
    /* Only for another program's printed figures. Those do not say what stands on what, and their
     * interval may be unknown, as may their date and clock; see timestamp_has_clock. */
    const char *printed_by; /* "iostat", "sar", "gstat" or "dmon"; otherwise NULL */
    bool since_boot;        /* all its rows have that state, and its interval is unknown */
    bool may_be_since_boot; /* iostat's first block, with nothing above it that would tell */
    struct arena texts;
    struct disk_index *disk_index;
};

extern const struct schema disk_schema;
/* disk_index.c keeps an index of that table. It must be told when a row changes its name or place.
 */
void frame_reindex(struct frame *frame);
void frame_index_free(struct frame *frame);

/* Empties every table, and keeps the memory. */
void frame_reset(struct frame *frame);
/* A table that the frame lacks comes back empty and not collected. */
const struct table *frame_table(const struct frame *frame, const struct schema *schema);
/* The same, but empty too while its collector is stuck and its rows are of an earlier sample. */
const struct table *frame_current_table(const struct frame *frame, const struct schema *schema);
/* The table, to change it. From now on it counts as collected. */
struct table *frame_open_table(struct frame *frame, const struct schema *schema);
/* A row with the frame's time and interval, and all else unknown. It moves with the next one. */
void *frame_add_row(struct frame *frame, const struct schema *schema);
void frame_free(struct frame *frame);
