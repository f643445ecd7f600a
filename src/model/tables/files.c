#include "model/tables/files.h"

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

#define FILE_FIELD(field, ...) COLUMN_FIELD(struct file_row, field, __VA_ARGS__)

// clang-format off
static const struct column columns[] = {
    {TIME_COLUMN(struct file_row)},
    {INTERVAL_COLUMN(struct file_row)},
    {FILE_FIELD(path, STORE_POINTER, UNIT_TEXT, "Path", 16, 0, "The file")},
    {FILE_FIELD(size_bytes, STORE_NUMBER, UNIT_BYTES, "Size", 6, 1, "Its length"), .adds_up = true},
    {FILE_FIELD(cached_bytes, STORE_NUMBER, UNIT_BYTES, "Cached", 6, 1, "Its pages in the cache"), .adds_up = true},
    {COLUMN_DERIVED(cached_pct, UNIT_PERCENT, "%cached", 6, 0, "Their share of it")},
    {FILE_FIELD(dirty_bytes, STORE_NUMBER, UNIT_BYTES, "Dirty", 6, 3, "Its pages that wait to be written, or are being written"), .adds_up = true},
    {FILE_FIELD(extents, STORE_NUMBER, UNIT_COUNT, "Extents", 6, 4, "Pieces on the disk"), .hidden = true, .unrecorded = true},
    {FILE_FIELD(files, STORE_NUMBER, UNIT_COUNT, "Files", 6, 4, "In a directory's total: how many it adds up"), .hidden = true, .unrecorded = true},
    {FILE_FIELD(evicted_bytes, STORE_NUMBER, UNIT_BYTES, "Evicted", 6, 4, "What --evict freed"), .hidden = true, .unrecorded = true},
    {FILE_FIELD(map, STORE_CHARS, UNIT_TEXT, "Map", FILE_MAP_CELLS, 5, "Which parts are cached"), .hidden = true, .unrecorded = true},
    {FILE_FIELD(position_bytes, STORE_NUMBER, UNIT_BYTES, "At", 6, 2, "The descriptor's position"), .hidden = true, .unrecorded = true},
    {COLUMN_DERIVED(progress_pct, UNIT_PERCENT, "%done", 6, 0, "That position's share of the length")},
    {FILE_FIELD(access, STORE_POINTER, UNIT_TEXT, "Use", 3, 2, "r, w, rw or map"), .hidden = true, .unrecorded = true},
    {FILE_FIELD(device, STORE_POINTER, UNIT_TEXT, "Device", 6, 2, "Where it is")},
    {FILE_FIELD(command, STORE_POINTER, UNIT_TEXT, "Held by", 10, 3, "A process that has it open or mapped")},
    {FILE_FIELD(pid, STORE_NUMBER, UNIT_ID, "PID", 7, 3, "That process's id")},
};
// clang-format on

static bool matters(const void *any)
{
    const struct file_row *row = any;
    return row->cached_bytes >= (double)MIB || row->dirty_bytes > 0;
}

const struct schema cached_file_schema = {COLUMNS_OF(columns), .name = "cached",
                                          .row_size = sizeof(struct file_row), .lasts = true,
                                          .trimming = {matters, 32, .name_key = "path"}};
const struct schema open_file_schema = {COLUMNS_OF(columns), .row_size = sizeof(struct file_row)};

struct file_row file_row_unknown(const char *path)
{
    return (struct file_row){.path = path,
                             .size_bytes = UNKNOWN,
                             .cached_bytes = UNKNOWN,
                             .dirty_bytes = UNKNOWN,
                             .extents = UNKNOWN,
                             .files = UNKNOWN,
                             .evicted_bytes = UNKNOWN,
                             .position_bytes = UNKNOWN,
                             .interval_s = UNKNOWN,
                             .pid = UNKNOWN};
}
