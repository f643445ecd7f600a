/* The metrics of the cgroups. Only those that have been active or have a limit get any, since most
 * never touch a disk, and each would cost Prometheus ten series. */
#pragma once

#include "model/selection.h"
#include "util/buf.h"

/* A zeroed one is ready. */
struct cgroup_totals {
    struct name_map cgroups;
    struct name_map waits; /* by cgroup: the seconds of each class */
    bool keeps_absent;     /* for a recording */
};

void cgroup_totals_take(struct cgroup_totals *totals, const struct selection *selection,
                        const struct frame *frame);
void prometheus_add_cgroups(struct buf *out, const struct cgroup_totals *totals);
void cgroup_totals_free(struct cgroup_totals *totals);
