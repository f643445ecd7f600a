/* The devices that a probe's result depends on: the target's own, the disks under them, and what
 * else stands on those. */
#pragma once

#include "collect/cgroup/limits.h"
#include "model/snapshot.h"
#include "probes/target.h"
#include "util/name_map.h"

enum device_set {
    SET_OWN,    /* whole devices, since flushes show only there */
    SET_BOTTOM, /* the disks under a stack; empty where there is none */
    SET_BESIDE, /* other partitions and volumes on any of these */
    DEVICE_SETS
};

struct device_sets {
    struct name_map sets[DEVICE_SETS]; /* of names; empty if one of them keeps no counters */
    struct name_map reached;           /* all of the stack, and what is under loop devices' files */
    struct name_map arrays;            /* the md devices among all of the stack */
    struct own_limits limits;          /* that the probe is under, on any device that it reaches */
    bool counts_flushes;
    bool on_nfs;
    bool on_zfs_volume;     /* whose counters include the reads that the ARC serves */
    char in_memory[160];    /* which part of the stack is no disk, or "" */
    char through_cache[64]; /* a loop device that reads its file through the page cache, or "" */
};

void device_sets_find(struct device_sets *sets, const struct target *target);
/* The counters of a block device or an NFS mount. */
bool device_counters_read(const struct sysroot *root, const char *device,
                          struct counters *counters);
/* The name of an array that is being checked or rebuilt, with that action; or NULL. */
const char *device_sets_busy_array(const struct device_sets *sets, const struct sysroot *root,
                                   char action[32]);
void device_sets_free(struct device_sets *sets);
