/* The table `owners`: who caused each device's requests, and how much of its time they took. The
 * devices are those of `requests`. An owner is never one who only waited for the work, or happened
 * to submit it. */
#pragma once

#include "model/frame.h"
#include "model/snapshot.h"
#include "model/work.h"

struct owner_row {
    ROW_STAMP;
    const char *device;
    /* Both are unknown if the owner is. Small owners are added up by name, without a pid, and the
     * smallest as REST_NAME. */
    double pid;
    const char *command;
    enum op op;
    enum work work;
    double requests_s, kib_s;
    double op_ms; /* from when it was queued, as its program sees it */
    /* The time since the device's previous completion, or since the issue if that is later, goes to
     * the request that completes. A device's rows add up to its busy time at most. */
    double device_pct;
};

extern const struct schema owner_schema;
