#include "model/tables/active_files.h"

#include <stdlib.h>

#include "util/text.h"

static struct value hit_pct(const struct column *column, const void *any)
{
    (void)column;
    const struct active_file_row *row = any;
    return value_of_number(hit_pct_of(row->fetched_kib_s, row->asked_kib_s));
}

#define TEXT(field, ...) \
    COLUMN_FIELD(struct active_file_row, field, STORE_POINTER, UNIT_TEXT, __VA_ARGS__)
#define FIGURE(field, ...) COLUMN_FIELD(struct active_file_row, field, STORE_NUMBER, __VA_ARGS__)
#define TRACED(field, unit, title, priority, help) \
    FIGURE(field, unit, title, 6, priority, "Traced: " help), .needs = NEED_TRACE

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct active_file_row)},
    {INTERVAL_COLUMN(struct active_file_row)},
    {TEXT(path, "Path", 16, 0, "The file; or (metadata), (journal), (unknown) or (rest)")},
    {TEXT(device, "Device", 9, 3, "Where it is")},
    {TEXT(command, "Used by", 8, 1, "Its busiest user")},
    {FIGURE(pid, UNIT_ID, "PID", 7, 5, "That process's id")},
    {TRACED(read_kib_s, UNIT_KIB_S, "disk r", 0, "read from storage"), .adds_up = true},
    {TRACED(write_kib_s, UNIT_KIB_S, "disk w", 0, "written to storage"), .adds_up = true},
    {FIGURE(cached_bytes, UNIT_BYTES, "Cached", 6, 6, "Its pages in the cache"), .adds_up = true},
    {FIGURE(dirty_bytes, UNIT_BYTES, "Dirty", 6, 6, "Its pages that wait to be written, or are being written"), .adds_up = true},
    {FIGURE(size_bytes, UNIT_BYTES, "Size", 6, 8, "Its length"), .adds_up = true},
    {TRACED(asked_kib_s, UNIT_KIB_S, "asked", 1, "read by system calls through the cache"), .adds_up = true},
    {TRACED(fetched_kib_s, UNIT_KIB_S, "fetched", 9, "what the cache fetched for that"), .adds_up = true},
    {COLUMN_DERIVED(hit_pct, UNIT_PERCENT, "%hit", 5, 1, "Traced: share of asked that was not fetched"), .needs = NEED_TRACE},
    {TRACED(dirtied_kib_s, UNIT_KIB_S, "dirtied", 5, "made dirty in the cache"), .adds_up = true},
    {FIGURE(syncs_s, UNIT_RATE, "sync/s", 6, 2, "Traced: syncs of it that ended"), .needs = NEED_TRACE, .adds_up = true},
    {TRACED(sync_ms, UNIT_MS, "ms/sy", 2, "mean time of a sync"), .weight_offset = offsetof(struct active_file_row, syncs_s)},
    {FIGURE(users, UNIT_COUNT, "Users", 5, 7, "How many processes used it")},
    {FIGURE(advance_kib_s, UNIT_KIB_S, "advance", 7, 0, "Without tracing: how fast the position of its fastest descriptor moves on"), .adds_up = true},
    {FIGURE(inode, UNIT_ID, "Inode", 7, 9, "Its number"), .hidden = true, .unrecorded = true},
    {COLUMN_FIELD(struct active_file_row, foreign, STORE_FLAG, UNIT_FLAG, "Foreign", 7, 9, "Its path is another namespace's"), .hidden = true, .unrecorded = true},
};
// clang-format on

static double storage_kib_s(const struct active_file_row *row)
{
    return or_zero(row->read_kib_s) + or_zero(row->write_kib_s);
}

static double cache_kib_s(const struct active_file_row *row)
{
    return or_zero(row->asked_kib_s) + or_zero(row->dirtied_kib_s) + or_zero(row->advance_kib_s);
}

static bool matters(const void *any)
{
    const struct active_file_row *row = any;
    return storage_kib_s(row) > 0 || row->syncs_s > 0 || cache_kib_s(row) >= 256 ||
           row->dirty_bytes >= (double)MIB;
}

const struct schema active_file_schema = {
    COLUMNS_OF(columns), .name = "files", .row_size = sizeof(struct active_file_row),
    .trimming = {matters, 16, "path", .rest_by_device = true}};
const struct schema traced_file_schema = {COLUMNS_OF(columns),
                                          .row_size = sizeof(struct active_file_row)};

static int busier_first(const void *left, const void *right)
{
    const struct active_file_row *a = left;
    const struct active_file_row *b = right;
    const double keys[][2] = {{storage_kib_s(a), storage_kib_s(b)},
                              {or_zero(a->syncs_s * a->sync_ms), or_zero(b->syncs_s * b->sync_ms)},
                              {cache_kib_s(a), cache_kib_s(b)},
                              {or_zero(a->dirty_bytes), or_zero(b->dirty_bytes)}};
    const int order = larger_first(keys, COUNT_OF(keys));
    return order != 0 ? order : strcmp(text_or(a->path, ""), text_or(b->path, ""));
}

void active_files_sort(struct table *files)
{
    if (files->count > 1)
        qsort(files->rows, files->count, sizeof(struct active_file_row), busier_first);
}
