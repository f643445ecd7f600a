#include "model/tables/procs.h"

#include <stdlib.h>

#include "util/memory.h"

static struct value cached_pct(const struct column *column, const void *any)
{
    (void)column;
    const struct file_row *row = any;
    /* The last page counts whole, so more can be cached than the file holds. */
    const double share = ratio(row->cached_bytes, row->size_bytes);
    return value_of_number(share > 1 ? 100 : 100 * share);
}

static struct value progress_pct(const struct column *column, const void *any)
{
    (void)column;
    const struct file_row *row = any;
    return value_of_number(100 * ratio(row->position_bytes, row->size_bytes));
}

#define PROCESS(field, ...) COLUMN_FIELD(struct process_row, field, __VA_ARGS__)
#define FILE_FIELD(field, ...) COLUMN_FIELD(struct file_row, field, __VA_ARGS__)

// clang-format off
static const struct column process_columns[] = {
    {PROCESS(time, STORE_TIME, UNIT_TIME, "Time", 8, 9, "End of the interval")},
    {PROCESS(pid, STORE_NUMBER, UNIT_ID, "PID", 7, 0, "Process id")},
    {PROCESS(user, STORE_CHARS, UNIT_TEXT, "User", 4, 4, "Its owner")},
    {PROCESS(command, STORE_CHARS, UNIT_TEXT, "Command", 9, 1, "Its name")},
    {PROCESS(device, STORE_CHARS, UNIT_TEXT, "Device", 6, 0, "Devices of its open and mapped files; traced, the one it used")},
    {PROCESS(app_read_kib_s, STORE_NUMBER, UNIT_KIB_S, "app r", 6, 3, "Read through system calls, pipes included")},
    {PROCESS(app_write_kib_s, STORE_NUMBER, UNIT_KIB_S, "app w", 6, 3, "Written through system calls, pipes included")},
    {PROCESS(read_kib_s, STORE_NUMBER, UNIT_KIB_S, "disk r", 6, 0, "Read from storage for it")},
    {PROCESS(write_kib_s, STORE_NUMBER, UNIT_KIB_S, "disk w", 6, 0, "Written, or made dirty, for storage")},
    {PROCESS(waiting_on, STORE_CHARS, UNIT_TEXT, "Waiting on", 13, 1, "What it is blocked on now")},
    {PROCESS(cancelled_kib_s, STORE_NUMBER, UNIT_KIB_S, "undone", 6, 2, "Dirty data that it deleted, and that storage never got")},
};

static const struct column file_columns[] = {
    {FILE_FIELD(path, STORE_POINTER, UNIT_TEXT, "Path", 16, 0, "The file")},
    {FILE_FIELD(size_bytes, STORE_NUMBER, UNIT_BYTES, "Size", 6, 1, "Its length")},
    {FILE_FIELD(cached_bytes, STORE_NUMBER, UNIT_BYTES, "Cached", 6, 1, "Its pages in the cache")},
    {COLUMN_DERIVED(cached_pct, UNIT_PERCENT, "%cached", 6, 0, "Their share of it")},
    {FILE_FIELD(dirty_bytes, STORE_NUMBER, UNIT_BYTES, "Dirty", 6, 3, "Its pages that wait to be written, or are being written")},
    {FILE_FIELD(extents, STORE_NUMBER, UNIT_COUNT, "Extents", 6, 4, "Pieces on the disk")},
    {FILE_FIELD(evicted_bytes, STORE_NUMBER, UNIT_BYTES, "Evicted", 6, 4, "What --evict freed")},
    {FILE_FIELD(map, STORE_CHARS, UNIT_TEXT, "Map", FILE_MAP_CELLS, 5, "Which parts are cached")},
    {FILE_FIELD(position_bytes, STORE_NUMBER, UNIT_BYTES, "At", 6, 2, "The descriptor's position")},
    {COLUMN_DERIVED(progress_pct, UNIT_PERCENT, "%done", 6, 0, "That position's share of the length")},
    {FILE_FIELD(access, STORE_CHARS, UNIT_TEXT, "Use", 3, 2, "r, w, rw or map")},
    {FILE_FIELD(device, STORE_CHARS, UNIT_TEXT, "Device", 6, 2, "Where it is")},
    {FILE_FIELD(holder, STORE_CHARS, UNIT_TEXT, "Held by", 10, 3, "A process that has it open or mapped")},
};
// clang-format on

const struct schema process_schema = {process_columns, COUNT_OF(process_columns)};
const struct schema file_schema = {file_columns, COUNT_OF(file_columns)};

struct file_row file_row_unknown(const char *path)
{
    return (struct file_row){.path = path,
                             .size_bytes = UNKNOWN,
                             .cached_bytes = UNKNOWN,
                             .dirty_bytes = UNKNOWN,
                             .extents = UNKNOWN,
                             .evicted_bytes = UNKNOWN,
                             .position_bytes = UNKNOWN};
}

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
                              {a->waiting_on[0] != '\0', b->waiting_on[0] != '\0'},
                              {or_zero(a->app_read_kib_s + a->app_write_kib_s),
                               or_zero(b->app_read_kib_s + b->app_write_kib_s)},
                              {b->pid, a->pid}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    return strcmp(a->device, b->device);
}

void scan_sort(struct scan *scan)
{
    if (scan->count > 1)
        qsort(scan->processes, scan->count, sizeof *scan->processes, busier_first);
}

static struct file_list copy_files(struct file_list to, const struct file_list *from)
{
    to.files = memory_grow(to.files, &to.capacity, from->count, sizeof *to.files);
    to.count = from->count;
    for (size_t i = 0; i < to.count; i++) {
        to.files[i] = from->files[i];
        to.files[i].row.path = to.files[i].path;
    }
    return to;
}

void scan_copy(struct scan *to, const struct scan *from)
{
    struct scan copy = *from;
    copy.capacity = to->capacity;
    copy.processes =
        memory_grow(to->processes, &copy.capacity, from->count, sizeof *copy.processes);
    for (size_t i = 0; i < from->count; i++)
        copy.processes[i] = from->processes[i];
    copy.opened = copy_files(to->opened, &from->opened);
    copy.cached = copy_files(to->cached, &from->cached);
    *to = copy;
}

void scan_free(struct scan *scan)
{
    free(scan->processes);
    free(scan->opened.files);
    free(scan->cached.files);
    *scan = (struct scan){0};
}
