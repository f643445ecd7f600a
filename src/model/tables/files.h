/* Files and their share of the cache: the rows of `dmon files`, and two tables. */
#pragma once

#include "model/frame.h"

enum { FILE_MAP_CELLS = 24 };

struct file_row {
    ROW_STAMP;
    const char *path;
    double size_bytes, cached_bytes, dirty_bytes, extents;
    double evicted_bytes, files;
    char map[FILE_MAP_CELLS + 1]; /* which parts are cached */
    enum concealment {
        NOT_CONCEALED,
        CONCEALED_FROM_USER,
        CONCEALED_BY_LEASE,
        CONCEALED_BY_WRITER,
        CONCEALED_ON_FUSE,
        CONCEALED_IN_ARC
    } concealed;
    /* For a file that a process holds: */
    double pid, position_bytes;
    const char *command, *access, *device;
};

/* `cached` has the open and mapped files that hold the most cache, and the other those of the one
 * process that the user has opened. */
extern const struct schema cached_file_schema, open_file_schema;

struct file_row file_row_unknown(const char *path);
