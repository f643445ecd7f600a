/* Processes added up by program, so that a hundred short runs are one line. Its memory is bounded.
 */
#pragma once

#include "model/tables/procs.h"
#include "util/name_map.h"

struct program_total {
    char command[64];
    char parent[32];  /* "" unless all its processes had one of that name */
    double pid;       /* unknown for several */
    double processes; /* at least */
    double read_bytes,
        write_bytes; /* the second less what it deleted before that reached storage */
    double waited_s; /* the length of the samples at whose end it waited for storage */
};

/* A zeroed one is empty. */
struct program_totals {
    bool counts_processes; /* which takes half a megabyte */
    struct name_map by_command;
    uint8_t *seen; /* a bit for each process, by a hash */
};

extern const struct schema program_schema;

void program_totals_take(struct program_totals *totals, const struct process_row *process);
/* Gives the busiest, and returns their number. With `rest`, which may be NULL, the sum of all
 * others. */
size_t program_totals_rank(const struct program_totals *totals, struct program_total *busiest,
                           size_t most, struct program_total *rest);
void program_totals_free(struct program_totals *totals);
