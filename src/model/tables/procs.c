#include <stdlib.h>

#include "model/tables/procs.h"
#include "util/text.h"

#define PROCESS(field, ...) COLUMN_FIELD(struct process_row, field, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct process_row)},
    {PROCESS(pid, STORE_NUMBER, UNIT_ID, "PID", 7, 0, "Process id")},
    {PROCESS(user, STORE_POINTER, UNIT_TEXT, "User", 4, 4, "Its owner")},
    {PROCESS(command, STORE_POINTER, UNIT_TEXT, "Command", 9, 1, "Its name")},
    {PROCESS(device, STORE_POINTER, UNIT_TEXT, "Device", 6, 0, "Devices of its open and mapped files; traced, the one it used"), .needs = NEED_PROCESS_DEVICES},
    {PROCESS(app_read_kib_s, STORE_NUMBER, UNIT_KIB_S, "app r", 6, 3, "Read through system calls, pipes included"), .adds_up = true},
    {PROCESS(app_write_kib_s, STORE_NUMBER, UNIT_KIB_S, "app w", 6, 3, "Written through system calls, pipes included"), .adds_up = true},
    {PROCESS(read_kib_s, STORE_NUMBER, UNIT_KIB_S, "disk r", 6, 0, "Read from storage for it"), .adds_up = true},
    {PROCESS(write_kib_s, STORE_NUMBER, UNIT_KIB_S, "disk w", 6, 0, "Written, or made dirty, for storage"), .adds_up = true},
    {PROCESS(waiting_on, STORE_POINTER, UNIT_TEXT, "Waiting on", 13, 1, "What it is blocked on now")},
    {PROCESS(cancelled_kib_s, STORE_NUMBER, UNIT_KIB_S, "undone", 6, 2, "Dirty data that it deleted, and that storage never got"), .adds_up = true},
    {INTERVAL_COLUMN(struct process_row)},
    {PROCESS(ppid, STORE_NUMBER, UNIT_ID, "PPID", 7, 8, "Its parent's id")},
    {PROCESS(parent, STORE_POINTER, UNIT_TEXT, "Parent", 6, 6, "Its parent's name"), .needs = NEED_PARENTS},
    {PROCESS(cmdline, STORE_POINTER, UNIT_TEXT, "Command line", 12, 5, "Its command line as it is now"), .needs = NEED_COMMAND_LINES},
    {PROCESS(count, STORE_NUMBER, UNIT_COUNT, "Count", 5, 1, "In a recording: how many of a program's processes the row adds up")},
    {PROCESS(traced, STORE_FLAG, UNIT_FLAG, "Traced", 6, 9, "Its device is the one it used"), .hidden = true},
    {PROCESS(ended, STORE_FLAG, UNIT_FLAG, "Ended", 5, 9, "It is listed only to lend its name"), .hidden = true, .unrecorded = true},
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
    return row->waiting_on != NULL || row->app_read_kib_s + row->app_write_kib_s >= LEAST_APP_KIB_S;
}

const struct schema process_schema = {COLUMNS_OF(columns), .name = "procs",
                                      .row_size = sizeof(struct process_row),
                                      .trimming = {matters, 32, "command"}};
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

static int busier_first(const void *left, const void *right)
{
    const struct process_row *a = left;
    const struct process_row *b = right;
    const double keys[][2] = {{process_storage_kib_s(a), process_storage_kib_s(b)},
                              {a->waiting_on != NULL, b->waiting_on != NULL},
                              {or_zero(a->app_read_kib_s + a->app_write_kib_s),
                               or_zero(b->app_read_kib_s + b->app_write_kib_s)},
                              {or_zero(b->pid), or_zero(a->pid)}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    return strcmp(text_or(a->device, ""), text_or(b->device, ""));
}

void processes_sort(struct table *processes)
{
    if (processes->count > 1)
        qsort(processes->rows, processes->count, sizeof(struct process_row), busier_first);
}
