/* Lists the processes that may be new. Listing all of /proc is a third of a scan's cost, so where
 * the kernel says which id it gave last, only the stretch of the ids given since is listed. */
#pragma once

#include "util/base.h"

/* A zeroed one is ready, and begins with all. */
struct new_pids {
    double last_given[2]; /* at the last listing, and the one before */
    uint32_t listings;
};

void new_pids_list(struct new_pids *pids, int proc, void (*visit)(void *context, const char *name),
                   void *context);
