/* The table `cgroups`: a row for each cgroup and device that it uses, the busiest first. A cgroup's
 * figures include those of all below it. */
#pragma once

#include "model/table.h"

#define COUNTED_BY_KERNEL "kernel"
#define COUNTED_BY_PROCESSES "processes"

struct cgroup_row {
    ROW_STAMP;
    const char *cgroup, *name, *device, *counted_by;
    const char *limit, *limit_device;
    double reads_s, read_kib_s, writes_s, write_kib_s, limit_pct;
    /* These are the same in all of a cgroup's rows. */
    double pressure_some_pct, cached_kib, dirty_kib, refault_kib_s, memory_limit_kib;
    double io_version;
};

extern const struct schema cgroup_schema;

/* It moves data, or waits for it. */
bool cgroup_is_active(const struct cgroup_row *row);
/* True if the path is that cgroup, or one below it. */
bool cgroup_contains(const char *cgroup, const char *path);
/* Makes a path its parent's. False if it is the root's. */
bool cgroup_go_up(char *path);
void cgroups_sort(struct table *cgroups);
