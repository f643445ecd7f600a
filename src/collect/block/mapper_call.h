/* Asks device-mapper about a volume, which takes CAP_SYS_ADMIN and can hang. libdevmapper is not
 * used: it makes device nodes that it misses, and is not for threads. */
#pragma once

#include <linux/dm-ioctl.h>

#include "collect/sysroot.h"

struct mapper_reply {
    struct dm_ioctl head;
    char targets[16384];
};

/* The status of a device such as "dm-3", or with DM_STATUS_TABLE_FLAG its table. On failure, errno
 * says why. */
bool mapper_call(const struct sysroot *root, const char *device, uint32_t flags,
                 struct mapper_reply *reply);
/* A device of many targets is a plain volume in many pieces, so the first stands for all. Its line
 * of text follows it. NULL if there is none. */
const struct dm_target_spec *mapper_first_target(const struct mapper_reply *reply);
/* The line's nth word as a number, or unknown; "USED/ALL" counts as two. */
double mapper_field(const char *line, size_t index);
