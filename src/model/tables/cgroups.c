#include "model/tables/cgroups.h"

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define TEXT(field, ...) \
    COLUMN_FIELD(struct cgroup_row, field, STORE_POINTER, UNIT_TEXT, __VA_ARGS__)
#define FIGURE(field, ...) COLUMN_FIELD(struct cgroup_row, field, STORE_NUMBER, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct cgroup_row)},
    {INTERVAL_COLUMN(struct cgroup_row)},
    {TEXT(cgroup, "Path", 12, 9, "Its path")},
    {TEXT(name, "Name", 14, 0, "The unit, container or pod")},
    {TEXT(device, "Device", 6, 1, "The top of the stack that it uses")},
    {FIGURE(reads_s, UNIT_RATE, "r/s", 5, 4, "Reads"), .adds_up = true, .metric = {"cgroup_reads_total", SUM_OF_RATE, "A cgroup's reads."}},
    {FIGURE(read_kib_s, UNIT_KIB_S, "disk r", 6, 0, "Read from storage"), .adds_up = true, .metric = {"cgroup_read_bytes_total", SUM_OF_RATE, "Bytes that a cgroup read from storage."}},
    {FIGURE(writes_s, UNIT_RATE, "w/s", 5, 4, "Writes"), .adds_up = true, .metric = {"cgroup_writes_total", SUM_OF_RATE, "A cgroup's writes."}},
    {FIGURE(write_kib_s, UNIT_KIB_S, "disk w", 6, 0, "Written to storage"), .adds_up = true, .metric = {"cgroup_written_bytes_total", SUM_OF_RATE, "Bytes that a cgroup wrote to storage."}},
    {TEXT(limit, "Limit", 10, 6, "Its own or an ancestor's I/O limit, whichever is nearest to being reached")},
    {FIGURE(limit_pct, UNIT_PERCENT, "%limit", 6, 1, "How much of that limit is used"), .takes_largest = true, .metric = {"cgroup_limit_used_ratio", GAUGE, "How much of a cgroup's I/O limit is used."}},
    {FIGURE(pressure_some_pct, UNIT_PERCENT, "%wait", 5, 1, "Time in which some task of it waited for I/O"), .metric = {"cgroup_pressure_some_seconds_total", SUM_OF_RATE, "Time in which some task of a cgroup waited for I/O."}},
    {FIGURE(cached_kib, UNIT_KIB, "cached", 6, 2, "The page cache that it is charged for"), .metric = {"cgroup_cache_bytes", GAUGE, "The page cache that a cgroup is charged for."}},
    {FIGURE(dirty_kib, UNIT_KIB, "dirty", 6, 5, "What of that waits to be written"), .metric = {"cgroup_dirty_bytes", GAUGE, "A cgroup's cache that waits to be written."}},
    {FIGURE(refault_kib_s, UNIT_KIB_S, "refault", 7, 5, "Its evicted cache that is read again"), .metric = {"cgroup_refaulted_bytes_total", SUM_OF_RATE, "A cgroup's evicted cache that was read again."}},
    {FIGURE(memory_limit_kib, UNIT_KIB, "mem max", 7, 5, "The lowest limit on its memory, its own or an ancestor's"), .metric = {"cgroup_memory_limit_bytes", GAUGE, "The lowest limit on a cgroup's memory."}},
    {TEXT(counted_by, "Counted by", 10, 9, "kernel; or processes, where the I/O controller is off")},
    {TEXT(limit_device, "Limited", 7, 9, "The device that the limit is on"), .hidden = true},
    {FIGURE(io_version, UNIT_ID, "v", 1, 9, "The version of cgroups that has the I/O controller"), .hidden = true},
};
// clang-format on

bool cgroup_is_active(const struct cgroup_row *row)
{
    const bool moves =
        row->read_kib_s > 0 || row->write_kib_s > 0 || row->reads_s > 0 || row->writes_s > 0;
    return moves || row->pressure_some_pct >= 0.1 || row->refault_kib_s > 0;
}

static bool matters(const void *row)
{
    return cgroup_is_active(row);
}

const struct schema cgroup_schema = {COLUMNS_OF(columns), .name = "cgroups",
                                     .row_size = sizeof(struct cgroup_row),
                                     .trimming = {matters, 24, "name", .has_no_rest = true}};

bool cgroup_contains(const char *cgroup, const char *path)
{
    const char *rest = text_equal(cgroup, "/") ? path : text_after(path, cgroup);
    return rest != NULL && (rest[0] == '/' || (rest[0] == '\0' && path[0] != '\0'));
}

bool cgroup_go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash == NULL || text_equal(path, "/"))
        return false;
    slash[slash == path ? 1 : 0] = '\0';
    return true;
}

static int busier_first(const void *left, const void *right)
{
    const struct cgroup_row *a = left;
    const struct cgroup_row *b = right;
    const double keys[][2] = {
        {or_zero(a->read_kib_s + a->write_kib_s), or_zero(b->read_kib_s + b->write_kib_s)},
        {cgroup_is_active(a) ? or_zero(a->pressure_some_pct) : 0,
         cgroup_is_active(b) ? or_zero(b->pressure_some_pct) : 0},
        {a->limit != NULL, b->limit != NULL},
        {or_zero(a->cached_kib), or_zero(b->cached_kib)}};
    int order = larger_first(keys, COUNT_OF(keys));
    if (order == 0)
        order = strcmp(text_or(a->cgroup, ""), text_or(b->cgroup, ""));
    return order != 0 ? order : strcmp(text_or(a->device, ""), text_or(b->device, ""));
}

void cgroups_sort(struct table *cgroups)
{
    if (cgroups->count > 1)
        qsort(cgroups->rows, cgroups->count, sizeof(struct cgroup_row), busier_first);
}
