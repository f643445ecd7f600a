/* Where the cgroups are mounted. Version 1 has a tree for each controller, and by custom one path
 * names the same group in all. */
#pragma once

#include <limits.h>

#include "collect/block/mounts.h"

/* In the order in which they are read. systemd's own has no figures, but the processes' paths. */
enum hierarchy_kind {
    HIERARCHY_UNIFIED,
    HIERARCHY_BLKIO,
    HIERARCHY_MEMORY,
    HIERARCHY_SYSTEMD,
    HIERARCHIES
};

struct hierarchy {
    char directory[PATH_MAX]; /* under the sysroot; "" if there is none */
    char top[PATH_MAX];       /* the cgroup that is there: "/", or a container's own */
};

void hierarchies_find(const struct sysroot *root, const struct mounts *mounts,
                      struct hierarchy found[HIERARCHIES]);
