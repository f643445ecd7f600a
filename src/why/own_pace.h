/* What to call a wait that is neither the device's doing nor another program's. */
#pragma once

#include "model/tables/cgroups.h"
#include "why/kinds.h"
#include "why/queueing.h"

/* `threads` of the party wait so. For `thrashing`, it sets `cramped` if a cgroup's limit is why. */
enum kind own_pace_kind(const struct queue_question *question, const struct queueing *queueing,
                        double threads, const struct cgroup_row **cramped);
/* The machine keeps reading back what it has just evicted. */
bool machine_thrashes(const struct frame *frame);
