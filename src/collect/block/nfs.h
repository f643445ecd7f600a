/* NFS mounts as readings of a snapshot. Mounts of one export share their counters, and so a row. */
#pragma once

#include "collect/block/mounts.h"
#include "model/snapshot.h"

/* A zeroed one is ready. */
struct nfs {
    struct name_map rows;
    struct buf text;
    struct nfs_connection *connections;
    size_t connection_count, connection_capacity;
};

/* Adds described readings, which last until the next call. Without such a mount it reads nothing.
 */
void nfs_read(struct nfs *nfs, const struct sysroot *root, const struct mounts *mounts,
              struct snapshot *snapshot);
void nfs_free(struct nfs *nfs);

/* The counters of the row with that name, and with `calls` its other ones. */
bool nfs_read_one(const struct sysroot *root, const char *device, struct counters *counters,
                  struct call_counters *calls);
