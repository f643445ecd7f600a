/* The table `files`: the files that are in use in this interval, the busiest first. */
#pragma once

#include "model/frame.h"

/* The paths of the rows for what is no file's. With them, a device's rows add up to the device. */
#define METADATA_NAME "(metadata)"
#define JOURNAL_NAME "(journal)"
#define UNKNOWN_NAME "(unknown)"

struct active_file_row {
    ROW_STAMP;
    const char *path, *device, *command;
    double pid, users;
    double read_kib_s, write_kib_s, dirtied_kib_s, asked_kib_s, fetched_kib_s, syncs_s, sync_ms;
    double advance_kib_s;
    double size_bytes, cached_bytes, dirty_bytes;
    double inode; /* its number, if the path may lead to it */
    bool foreign; /* the path is that of the mount namespace of `pid` */
};

extern const struct schema active_file_schema;
/* What tracing saw, before the files are looked at. */
extern const struct schema traced_file_schema;

void active_files_sort(struct table *files);
