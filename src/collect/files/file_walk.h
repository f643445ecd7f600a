/* Walks files and trees for `dmon files`. It follows no symlink below the path it is given, opens
 * nothing there but regular files and directories, and visits a hard-linked file once. A file that
 * a program is writing is not opened: borrow.h says why. */
#pragma once

#include "collect/files/held_files.h"
#include "collect/files/leases.h"
#include "model/tables/files.h"
#include "util/name_map.h"

struct file_walk {
    bool evict, with_map, one_file_system;
    /* The row lasts until the call returns. */
    void (*visit)(void *context, const struct file_row *row);
    /* Before and after what a directory holds. May be NULL. */
    void (*enter)(void *context);
    void (*leave)(void *context, const char *path);
    void (*complain)(void *context, const struct error *error);
    void *context;

    const struct file_finder *finder;
    struct name_map writers;  /* a descriptor of each file that is open for writing */
    int64_t writers_found_ns; /* by the clock that stamps files */
    struct leases leases;
    struct name_map seen;
    bool remembers_all; /* several paths may overlap, so not only hard links can come twice */
    struct buf path;
    dev_t device; /* of the path that was given */
};

void file_walk_path(struct file_walk *walk, const char *path);
void file_walk_free(struct file_walk *walk);
