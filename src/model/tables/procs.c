#include <stdlib.h>

#include "model/tables/procs.h"
#include "util/text.h"

#define PROCESS(field, ...) COLUMN_FIELD(struct process_row, field, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct process_row)},
    {PROCESS(pid, STORE_NUMBER, UNIT_ID, "PID", 7, 0, "Process id")},
    {PROCESS(user, STORE_POINTER, UNIT_TEXT, "User", 4, 4, "Its owner")},
    {PROCESS(command, STORE_POINTER, UNIT_TEXT, "Command", 7, 1, "Its name")},
    {PROCESS(device, STORE_POINTER, UNIT_TEXT, "Device", 6, 0, "Devices of its open and mapped files; traced, the one it used"), .needs = NEED_PROCESS_DEVICES},
    {PROCESS(app_read_kib_s, STORE_NUMBER, UNIT_KIB_S, "app r", 6, 3, "Read through system calls, pipes included"), .adds_up = true},
    {PROCESS(app_write_kib_s, STORE_NUMBER, UNIT_KIB_S, "app w", 6, 3, "Written through system calls, pipes included"), .adds_up = true},
    {PROCESS(read_kib_s, STORE_NUMBER, UNIT_KIB_S, "disk r", 6, 0, "Read from storage for it"), .adds_up = true},
    {PROCESS(write_kib_s, STORE_NUMBER, UNIT_KIB_S, "disk w", 6, 0, "Written, or made dirty, for storage"), .adds_up = true},
    {PROCESS(waiting_on, STORE_POINTER, UNIT_TEXT, "Waiting on", 10, 1, "What it waited for longest")},
    {PROCESS(cancelled_kib_s, STORE_NUMBER, UNIT_KIB_S, "undone", 6, 2, "Dirty data that it deleted, and that storage never got"), .adds_up = true},
    {INTERVAL_COLUMN(struct process_row)},
    {PROCESS(ppid, STORE_NUMBER, UNIT_ID, "PPID", 7, 8, "Its parent's id")},
    {PROCESS(parent, STORE_POINTER, UNIT_TEXT, "Parent", 6, 8, "Its parent's name"), .needs = NEED_PARENTS},
    {PROCESS(cmdline, STORE_POINTER, UNIT_TEXT, "Command line", 12, 5, "Its command line as it is now"), .needs = NEED_COMMAND_LINES},
    {PROCESS(count, STORE_NUMBER, UNIT_COUNT, "Count", 5, 1, "How many processes the row adds up")},
    {PROCESS(wait_pct, STORE_NUMBER, UNIT_PERCENT, "%wait", 5, 0, "Share of the interval for which it waited on storage"), .needs = NEED_WAITS, .takes_largest = true},
    {PROCESS(read_bytes, STORE_NUMBER, UNIT_BYTES, "all r", 6, 7, "Read from storage since dmon began"), .needs = NEED_TOTALS, .adds_up = true, .unrecorded = true},
    {PROCESS(write_bytes, STORE_NUMBER, UNIT_BYTES, "all w", 6, 7, "Written, or made dirty, since dmon began"), .needs = NEED_TOTALS, .adds_up = true, .unrecorded = true},
    {PROCESS(writeback_kib_s, STORE_NUMBER, UNIT_KIB_S, "wrback", 6, 2, "Traced: dirty data that storage now gets because of it"), .needs = NEED_TRACE, .adds_up = true},
    {PROCESS(ops_s, STORE_NUMBER, UNIT_RATE, "ops/s", 6, 6, "Traced: its requests that ended"), .needs = NEED_TRACE, .adds_up = true},
    {PROCESS(op_ms, STORE_NUMBER, UNIT_MS, "ms/op", 6, 6, "Traced: their mean time"), .needs = NEED_TRACE, .weight_offset = offsetof(struct process_row, ops_s)},
    {PROCESS(syncs_s, STORE_NUMBER, UNIT_RATE, "sync/s", 6, 6, "Traced: its syncs of single files"), .needs = NEED_TRACE, .adds_up = true},
    {PROCESS(cgroup, STORE_POINTER, UNIT_TEXT, "Cgroup", 12, 9, "Its cgroup's path"), .needs = NEED_CGROUPS},
    {PROCESS(parent_cmdline, STORE_POINTER, UNIT_TEXT, "Parent's command line", 12, 9, "Its parent's command line"), .needs = NEED_COMMAND_LINES | NEED_PARENTS},
    {PROCESS(started_by, STORE_POINTER, UNIT_TEXT, "Started by", 10, 9, "The script or program that started it, and what started that"), .needs = NEED_PARENTS},
    {PROCESS(tid, STORE_NUMBER, UNIT_ID, "TID", 7, 0, "With --threads: the thread's id"), .unrecorded = true},
    {PROCESS(ended, STORE_FLAG, UNIT_FLAG, "Ended", 5, 9, "It has ended"), .unrecorded = true},
    {PROCESS(waiting_device, STORE_POINTER, UNIT_TEXT, "Stuck on", 8, 9, "The device that it waited for longest"), .needs = NEED_PROCESS_DEVICES},
    {PROCESS(refusals_s, STORE_NUMBER, UNIT_RATE, "refused", 7, 9, "Its calls that failed for want of space"), .hidden = true, .adds_up = true},
    {PROCESS(over_quota_s, STORE_NUMBER, UNIT_RATE, "quota", 7, 9, "Those of them that a quota refused"), .hidden = true, .adds_up = true},
    {PROCESS(refused_on, STORE_POINTER, UNIT_TEXT, "Refused on", 10, 9, "Their filesystem, if it has no device"), .hidden = true},
    {PROCESS(uid, STORE_NUMBER, UNIT_ID, "UID", 5, 9, "Its owner's id"), .hidden = true, .unrecorded = true},
    {PROCESS(owed_kib_s, STORE_NUMBER, UNIT_KIB_S, "owed", 6, 9, "What a disk writes for it now"), .hidden = true, .adds_up = true},
    {PROCESS(idle_s, STORE_NUMBER, UNIT_SECONDS, "idle", 6, 9, "Since it last used storage"), .hidden = true, .unrecorded = true},
    {PROCESS(own, STORE_FLAG, UNIT_FLAG, "Own", 3, 9, "It is dmon's"), .hidden = true},
    {PROCESS(kernel_thread, STORE_FLAG, UNIT_FLAG, "Kernel", 6, 9, "It is a thread of the kernel"), .hidden = true},
    {PROCESS(in_waits, STORE_FLAG, UNIT_FLAG, "Named", 5, 9, "The table of waits names it"), .hidden = true, .unrecorded = true},
    {PROCESS(stuck_tid, STORE_NUMBER, UNIT_ID, "Stuck", 7, 9, "A thread that waited all the time"), .hidden = true, .unrecorded = true},
    {PROCESS(traced, STORE_FLAG, UNIT_FLAG, "Traced", 6, 9, "Its device is the one it used"), .hidden = true},
    {PROCESS(idle, STORE_FLAG, UNIT_FLAG, "Idle", 4, 9, "It did nothing in this interval"), .hidden = true, .unrecorded = true},
};
// clang-format on

/* Less than this through system calls alone is the chatter of pipes and sockets. */
#define LEAST_APP_KIB_S 256.0

static bool matters(const void *any)
{
    const struct process_row *row = any;
    if (row->read_kib_s > 0 || row->write_kib_s > 0 || row->cancelled_kib_s > 0)
        return true;
    if (row->writeback_kib_s > 0 || row->ops_s > 0 || row->syncs_s > 0 || row->wait_pct > 0)
        return true;
    if (row->waiting_on != NULL || row->in_waits || row->refusals_s > 0)
        return true;
    return row->app_read_kib_s + row->app_write_kib_s >= LEAST_APP_KIB_S;
}

const struct schema process_schema = {COLUMNS_OF(columns), .name = "procs",
                                      .row_size = sizeof(struct process_row),
                                      .trimming = {matters, 32, .name_key = "command"}};
const struct schema thread_schema = {COLUMNS_OF(columns), .row_size = sizeof(struct process_row)};
const struct schema counted_schema = {COLUMNS_OF(columns), .row_size = sizeof(struct process_row)};
const struct schema traced_process_schema = {COLUMNS_OF(columns),
                                             .row_size = sizeof(struct process_row)};

double process_kept_kib_s(const struct process_row *row)
{
    return max_known(0, row->write_kib_s - or_zero(row->cancelled_kib_s));
}

double process_storage_kib_s(const struct process_row *row)
{
    return or_zero(row->read_kib_s) + process_kept_kib_s(row);
}

const char *process_program(const struct process_row *row)
{
    const char *command = text_or(row->command, REST_NAME);
    return text_after(command, "kworker/") != NULL ? "kworker" : command;
}

/* A probe's load is the user's own wish, and must show. */
bool process_is_own(double pid, double ppid, const char *command, double dmon)
{
    const char *job = text_after(text_or(command, ""), "dmon-");
    if (job == NULL || text_equal(job, "probe"))
        return pid == dmon;
    return ppid == dmon || text_equal(job, "upkeep"); /* which is a worker's child */
}

double process_id(const struct process_row *row)
{
    return known(row->tid) ? row->tid : row->pid;
}

/* Data that is made dirty now and data that is written now are often the same. Where tracing tells
 * them apart, the first is only a load to come, and counts a tenth. */
static double load_kib_s(const struct process_row *row)
{
    const double weight = row->traced && known(row->owed_kib_s) ? 0.1 : 1;
    const double write_kib_s = max_known(weight * process_kept_kib_s(row), row->writeback_kib_s);
    return or_zero(row->read_kib_s) + max_known(write_kib_s, row->owed_kib_s);
}

static int busier_first(const void *left, const void *right)
{
    const struct process_row *a = left;
    const struct process_row *b = right;
    const double keys[][2] = {
        {load_kib_s(a), load_kib_s(b)},
        {or_zero(a->wait_pct), or_zero(b->wait_pct)},
        {a->waiting_on != NULL, b->waiting_on != NULL},
        {or_zero(a->app_read_kib_s + a->app_write_kib_s),
         or_zero(b->app_read_kib_s + b->app_write_kib_s)},
        {or_zero(a->read_bytes + a->write_bytes), or_zero(b->read_bytes + b->write_bytes)},
        {or_zero(process_id(b)), or_zero(process_id(a))}};
    const int order = larger_first(keys, COUNT_OF(keys));
    return order != 0 ? order : strcmp(text_or(a->device, ""), text_or(b->device, ""));
}

void processes_sort(struct table *processes)
{
    if (processes->count > 1)
        qsort(processes->rows, processes->count, sizeof(struct process_row), busier_first);
}
