/* What each process has moved since the first frame, also once it has ended, in bounded memory. */
#pragma once

#include "model/tables/procs.h"
#include "util/name_map.h"

/* A zeroed one is empty. */
struct process_totals {
    struct name_map by_process; /* and by device, while tracing */
    struct name_map by_program; /* those that ended long ago, or moved little */
    int64_t shared_ns;          /* the frame whose writeback was last shared out */
    bool has_begun;
    struct timestamp since;
};

/* Adds the table's rates to the totals, and gives its rows theirs. Those that it lacks get idle
 * rows. It may be called again for the same frame. */
void process_totals_join(struct process_totals *totals, const struct schema *schema,
                         struct frame *frame);
void process_totals_free(struct process_totals *totals);
