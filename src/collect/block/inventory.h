/* Describes the devices of each snapshot, and remembers the answers until an event changes them.
 * diskstats decides which devices exist; this only says what they are. */
#pragma once

#include "collect/block/identity.h"
#include "collect/block/mounts.h"
#include "model/selection.h"
#include "util/buf.h"

struct inventory {
    const struct sysroot *root;
    struct name_map devices;
    struct hotplug hotplug;
    struct mounts mounts;
    int mounts_watch;
    bool mounts_loaded;
    double refreshes_due; /* how many devices' settings are due to be read again */
    size_t next_to_refresh;
    int64_t last_ns;
    size_t last_count;
    uint32_t last_names_hash; /* a sum over the names of NVMe devices */
    struct name_map paths;    /* of each NVMe head, as a list of names */
    struct buf parents;       /* kept, so that reading a stack again allocates nothing */
};

/* Which devices to describe although they are unused, and how fully. */
struct interest {
    uint64_t needs;
    bool all;
    const struct selection *selection; /* may be NULL */
};

void inventory_open(struct inventory *inventory, const struct sysroot *root);
/* Sets `info` and `wanted` of each reading. The descriptions last until the next call. */
void inventory_describe(struct inventory *inventory, struct snapshot *snapshot,
                        const struct interest *interest);
/* To be called when hotplug_fd has input, and when mounts_watch has POLLPRI. */
void inventory_take_hotplug(struct inventory *inventory);
void inventory_take_mount_change(struct inventory *inventory);
const struct mounts *inventory_mounts(struct inventory *inventory);
void inventory_close(struct inventory *inventory);
