/* Who moved how much on each row of the disks: the processes' figures, counted at every level of
 * the stack and on `total`. A row's shares follow each other, the busiest first. */
#pragma once

#include "model/selection.h"

enum { NAMED_SHARES = 5 }; /* the log names so many on a row */

struct share_row {
    ROW_STAMP;
    const char *command;
    double pid; /* unknown where it adds up the processes of one program */
    double read_kib_s, write_kib_s;
    struct disk_row *disk;
};

extern const struct schema share_schema;

/* From the frame's processes. `total` gets the selected ones, and a device those traced on it. */
void shares_derive(struct frame *frame, const struct selection *selection);
/* Adds one after the row's others. */
struct share_row *shares_add(struct frame *frame, struct disk_row *disk);
const struct share_row *share_of(const struct frame *frame, const struct disk_row *disk,
                                 size_t index);

/* NAME[PID], or NAME[several]. */
struct process_name {
    char text[80];
};

struct process_name process_name_of(const char *command, double pid);
