/* The devices of a ZFS pool, which sysfs does not show. ZFS itself is asked, through /dev/zfs: the
 * labels on disks outlive their pools, and those of cache devices name none. */
#pragma once

#include "collect/sysroot.h"
#include "util/buf.h"

/* The devices that the dataset's pool uses, separated by spaces; "" if unknown. Valid until the
 * next call of this or of zfs_pools_expire. A pool is asked once, in a worker; if it does not
 * answer in a moment, its last answer stands. */
const char *zfs_pools_devices(const struct sysroot *root, const char *dataset);
/* Has each pool asked again when it is next wanted. */
void zfs_pools_expire(void);

/* Adds the path of each device in use, each with its terminator, from a pool's description as ZFS
 * packs it. False if that is not understood. */
bool zfs_pools_parse(const char *packed, size_t length, struct buf *paths);
