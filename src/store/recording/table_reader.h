/* Reads one file of a recording, a sample at a time. Damage costs the rows that it touches, and
 * leaves a word in `damage`. */
#pragma once

#include <limits.h>

#include "store/csv_reader.h"
#include "store/recording/segments.h"

/* A zeroed one is closed, and has no rows. */
struct table_reader {
    const struct schema *schema;
    char path[PATH_MAX + sizeof(struct file_name)];
    struct lines lines;
    struct csv_reader csv;
    const struct column *bound[MAX_COLUMNS]; /* each cell's column; NULL to ignore it */
    size_t width, time_at;
    int64_t start_ns;  /* of its segment */
    bool is_open_file; /* so a torn end is no damage */
    int64_t size;      /* of such a file when it was opened; what is added later is not read */
    bool cut_off;      /* its last sample may lack rows */
    bool has_rows;
    struct timestamp time; /* of the next rows */
    char time_text[64];
    struct error damage; /* the first; for the caller to tell and to empty */
};

/* False if the segment has no such file. A damaged one has no rows. */
bool table_reader_open(struct table_reader *reader, int directory, const char *folder,
                       const struct schema *schema, int64_t start_ns);
/* Adds the rows of the next time to the frame, or with NULL passes over them. */
void table_reader_take(struct table_reader *reader, struct frame *frame);
void table_reader_close(struct table_reader *reader);
