/* A cgroup's I/O by device. The kernel counts a request at every level of a stack; here it counts
 * once, at the top. */
#pragma once

#include "collect/cgroup/cgroup_files.h"

struct stacked_device {
    char name[DEVICE_NAME_MAX];
    struct buf under;    /* all that it stands on, separated by spaces */
    bool spreads;        /* over several disks, of which each gets an unknown part */
    bool is_wholly_held; /* by another, so that nothing else can use it */
    int64_t read_ns;
};

/* A zeroed one with a root is ready. */
struct stacked_devices {
    const struct sysroot *root;
    struct name_map by_number, covers;
    uint64_t turn;
};

struct device_use {
    struct device_amounts total;
    double per_s[AMOUNTS];      /* at this level */
    double own_per_s[AMOUNTS];  /* less what came through a device above */
    double owed[AMOUNTS];       /* counted above, and not yet here */
    bool is_covered;            /* by a device above, so that `owed` is being kept */
    double most_per_s[AMOUNTS]; /* the cgroup's own limit on it, as at the last sample */
    double held[AMOUNTS];       /* counted, and still waiting at that limit */
    double passed_per_s[AMOUNTS];
    const struct stacked_device *device;
    int64_t used_ns; /* when it last had I/O of its own, or 0 */
};

struct device_uses {
    struct device_use *all;
    size_t count, capacity;
};

/* NULL if there is no such device. It lasts as long as `devices`. */
const struct stacked_device *stacked_device_of(struct stacked_devices *devices, uint32_t major,
                                               uint32_t minor, bool in_use);

/* Takes a cgroup's counters. With an unknown interval they only begin the count; otherwise a device
 * that is new counts from 0. */
void device_uses_take(struct device_uses *uses, const struct amounts_list *io, double interval_s,
                      struct stacked_devices *devices);
/* Then works out what has passed the cgroup's own limits. */
void device_uses_pass_limits(struct device_uses *uses, const struct amounts_list *limits,
                             double interval_s);
/* NULL if the cgroup has never used it. */
const struct device_use *device_uses_find(const struct device_uses *uses,
                                          const struct device_amounts *device);
