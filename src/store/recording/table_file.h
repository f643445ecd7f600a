/* One file of a recording, open for reading. Damage costs the rows that it touches. */
#pragma once

#include <limits.h>

#include "store/recording/segments.h"
#include "store/table_reader.h"

/* A recording's folder, as it was when it was listed. */
struct listed_folder {
    const char *path;
    int directory;
    struct segments segments;
};

/* A zeroed one is closed, and has no rows. */
struct table_file {
    char path[PATH_MAX + sizeof(struct file_name)];
    struct lines lines;
    struct table_reader rows;
    bool is_readable;
    bool is_open_file; /* it is being written, so a torn end is no damage */
    bool cut_off;      /* its last sample may lack rows */
};

/* False if the segment has no such file. A damaged one has no rows, and leaves a warning. Without
 * `warnings` the file is not checked first, which will do for a look at its times. */
bool table_file_open(struct table_file *file, const struct listed_folder *folder, size_t segment,
                     const struct schema *schema, struct buf *warnings);
/* True if the reader now holds a row. */
bool table_file_has_row(struct table_file *file);
void table_file_close(struct table_file *file);
