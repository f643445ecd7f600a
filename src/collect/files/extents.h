/* How a file lies on its device. None of it reads the file. */
#pragma once

#include "util/base.h"

struct stretch {
    uint64_t start, length; /* in bytes, on the device */
};

/* Unknown where the filesystem does not say. */
double extents_count(int fd);
/* The longest stretch of the device that holds the file's data as it is; of length 0 if the
 * filesystem does not say. On btrfs that takes CAP_SYS_ADMIN. */
struct stretch extents_longest_stretch(int fd);
