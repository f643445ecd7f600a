/* The quotas that a filesystem's free space leaves out: the user's, the group's, and btrfs's. A
 * project's quota and ZFS's are part of the free space already. */
#pragma once

#include "collect/sysroot.h"

/* How much more the file, on that device and type of filesystem, may take. Unknown if no quota
 * applies. */
double quota_left_bytes(const struct sysroot *root, int fd, const char *device, const char *type);
