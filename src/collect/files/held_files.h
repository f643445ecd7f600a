/* The files that processes have open or mapped. All of it can block, so it runs in a worker. */
#pragma once

#include "collect/block/foreign_mounts.h"
#include "collect/files/leases.h"
#include "util/buf.h"

struct file_finder {
    int proc;
    const struct sysroot *root;
    const struct mounts *mounts;
    struct foreign_mounts *foreign;
    struct leases *leases;
};

/* The worker's one finder, with the mount table as it is now. */
const struct file_finder *file_finder_get(void);
/* The devices of a process's files and directories, without its program's own; "" for none or
 * unknown. */
void held_devices(const struct file_finder *finder, int32_t pid, struct buf *devices);
