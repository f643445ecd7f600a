/* Which files must not be opened. Any open breaks a write lease, and the signal that tells its
 * holder so kills one that does not expect it. */
#pragma once

#include <sys/stat.h>

#include "util/base.h"

/* A zeroed one is ready, and knows of no lease. */
struct leases {
    struct lease {
        dev_t device;
        uint64_t inode;
    } * all;
    size_t count, capacity;
    int64_t read_ns;
};

/* Reads /proc/locks again if it was last read longer ago than that. A read takes some milliseconds,
 * since the kernel first waits for every CPU. */
void leases_refresh(struct leases *leases, int64_t oldest_ns);
bool leases_cover(const struct leases *leases, const struct stat *file);
void leases_free(struct leases *leases);
