/* The table `procs`: the processes that move data or wait for it, the busiest first. */
#pragma once

#include "model/tables/disks.h"

/* Those of the words of `waiting_on` that rules go by. */
#define WAITING_THROTTLED "throttled for dirty data"
#define WAITING_FROZEN "a frozen filesystem"
#define WAITING_METADATA "a directory or inode"
#define WAITING_FAULT "a page fault"
#define WAITING_SWAP "swap"

/* One that has used storage stays on the screen so long, so that it can be read and chosen. */
#define PROCESS_LINGERS_S 5.0

struct process_row {
    ROW_STAMP;
    double pid, tid, ppid, uid;
    double count; /* of the processes that the row adds up; unknown for one */
    const char *user, *command, *cmdline, *parent, *parent_cmdline, *cgroup, *waiting_on;
    const char *device; /* all that are possible, separated by spaces; if traced, the one it used */
    const char *waiting_device, *refused_on;
    const char *started_by; /* "nightly-backup.sh from cron" */
    double app_read_kib_s, app_write_kib_s, read_kib_s, write_kib_s, cancelled_kib_s;
    double wait_pct, writeback_kib_s, ops_s, op_ms, syncs_s, refusals_s, over_quota_s;
    double read_bytes, write_bytes;
    /* What a disk writes for it now, to order the rows: its writes that ended, or without
     * tracing its likely share of the machine's writeback. */
    double owed_kib_s;
    double idle_s;    /* since it last moved anything to or from storage */
    double stuck_tid; /* a thread that waited all the time, for a device that is not known */
    bool traced, ended;
    bool idle; /* in this interval */
    bool own;  /* dmon, or one of its workers */
    bool kernel_thread;
    bool in_waits; /* the table of waits names it */
};

extern const struct schema process_schema, thread_schema;
/* What the census counted for each process and thread, before they are described. */
extern const struct schema counted_schema;
/* What tracing saw each thread move on each device, before that is joined with the scan. */
extern const struct schema traced_process_schema;

/* What it wrote or made dirty, less what it deleted before that reached storage. */
double process_kept_kib_s(const struct process_row *row);
/* What it moved to and from storage. */
double process_storage_kib_s(const struct process_row *row);
/* Its name, with the kernel's workers as one: each takes the name of whatever it works on. */
const char *process_program(const struct process_row *row);
/* Whether it is `dmon` or one of its workers. */
bool process_is_own(double pid, double ppid, const char *command, double dmon);
/* Its id; a thread's own. */
double process_id(const struct process_row *row);
/* By the load that they put on the disks now, and then by their waiting. */
void processes_sort(struct table *processes);
