/* Gathers the rows of the table `disks` into samples, for a log and a recording alike. The file may
 * have been sorted, or have lost `total`, its types, its intervals or its milliseconds. */
#pragma once

#include "model/tables/disks.h"
#include "store/table_reader.h"

/* A zeroed one is ready. */
struct disk_reader {
    int64_t previous_ns;
    double previous_apart_s;
    /* Sees each row while the table's reader still has its cells; may be NULL. */
    void (*finish_row)(struct table_reader *rows, struct frame *frame, struct disk_row *row);
};

/* Adds the sample that begins with the row that is held, and sets the frame's time and interval.
 * On failure, rows->failure says why. */
bool disk_reader_take(struct disk_reader *disks, struct table_reader *rows, struct frame *frame);
/* For a row whose type is not known: by its name, and by the other names in the frame. */
enum device_type disk_guess_type(const struct frame *frame, const char *device);
