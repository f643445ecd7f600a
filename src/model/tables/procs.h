/* The table `procs`: the processes that move data or wait for it, the busiest first. */
#pragma once

#include "model/tables/disks.h"

#define WAITING_THROTTLED "throttled for dirty data"

struct process_row {
    ROW_STAMP;
    double pid, ppid;
    double count; /* of the processes that the row adds up; unknown for one */
    const char *user, *command, *cmdline, *parent, *waiting_on;
    const char *device; /* all that are possible, separated by spaces; if traced, the one it used */
    double app_read_kib_s, app_write_kib_s, read_kib_s, write_kib_s, cancelled_kib_s;
    bool traced;
    bool ended; /* since the last scan; the row only names its traced figures, and then goes */
    bool idle;  /* in this interval; it is listed for what it did a while ago */
};

extern const struct schema process_schema;
/* What tracing saw each process move on each device, before that is joined with the scan. */
extern const struct schema traced_process_schema;

/* What it wrote or made dirty, less what it deleted before that reached storage. */
double process_kept_kib_s(const struct process_row *row);
/* What it moved to and from storage, for ranking. */
double process_storage_kib_s(const struct process_row *row);
void processes_sort(struct table *processes);
