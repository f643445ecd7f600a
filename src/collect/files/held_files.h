/* The files that processes have open or mapped. All of it can block, so it runs in a worker. */
#pragma once

#include "collect/block/foreign_mounts.h"
#include "collect/files/leases.h"
#include "model/tables/procs.h"

struct file_finder {
    int proc;
    const struct sysroot *root;
    const struct mounts *mounts;
    struct foreign_mounts *foreign;
    struct leases *leases;
};

/* The devices of a process's files and directories, without its program's own; "" for none or
 * unknown. */
void held_devices(const struct file_finder *finder, int32_t pid, char *devices, size_t size);
/* Its files, with position and cached share. False if they may not be read. */
bool held_files_of(const struct file_finder *finder, int32_t pid, struct file_list *list);
/* Among the files of all processes that may be read, those that hold the most cache on each device.
 */
void held_most_cached(const struct file_finder *finder, struct file_list *list);
