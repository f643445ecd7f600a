/* Appends samples to a log file. Every call can block on its disk, so it is used in a worker. */
#pragma once

#include "model/column.h"
#include "util/safe_path.h"

struct log_writer {
    const char *path;
    uint64_t size_limit; /* 0 for none */
    struct safe_path where;
    int fd;
    ino_t inode;
    bool repaired; /* a torn last line was cut off */
    /* For a file with another release's header: which of today's cells goes into each of its own.
     */
    struct column_list columns; /* today's */
    bool remaps;
    int16_t cell_for[MAX_COLUMNS];
    size_t width;
    struct buf scratch;
};

/* Today's columns of the log. */
void log_columns(struct column_list *list);

/* Locks the file and checks its header. A foreign file is left untouched. Close it either way. */
bool log_writer_open(struct log_writer *log, const char *path, uint64_t size_limit,
                     struct error *error);
/* Takes one sample as CSV in today's columns, and may change it. `note` may be NULL; it is added to
 * the last row. On failure the file is left as it was. */
bool log_writer_append(struct log_writer *log, char *sample, const char *note, struct error *error);
/* Adds the keys of today's columns that the file's header lacks, separated by commas. A later
 * release's column that only tracing fills is missed only if `traced`. */
void log_writer_add_missing(const struct log_writer *log, bool traced, struct buf *keys);
void log_writer_close(struct log_writer *log);
