/* The mount tables of other namespaces. A container's btrfs or overlay has an anonymous device
 * number, and only its own table says what that stands on. */
#pragma once

#include "collect/block/mounts.h"

/* A zeroed one is ready. */
struct foreign_mounts {
    struct name_map by_namespace;
    int64_t cleared_ns;
};

/* The table that a process sees; NULL if it is dmon's own, or cannot be known. It lasts until the
 * next call. */
const struct mounts *foreign_mounts_of(struct foreign_mounts *foreign, const struct sysroot *root,
                                       int32_t pid);
void foreign_mounts_free(struct foreign_mounts *foreign);
