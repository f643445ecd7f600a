/* FreeBSD gstat's batch and CSV output, to the character, for the scripts that read them. These two
 * formats alone print 0 for unknown. */
#include "model/tables/disks.h"
#include "output/formats/format.h"
#include "util/text.h"

enum { ALWAYS = 0, SIZES = 1, DISCARDS = 2, FLUSHES = 4 };

/* The spelling of the CSV names is gstat's, irregular as it is. */
static const struct gstat_column {
    const char *key, *csv_name;
    uint32_t when;
} layout[] = {
    {"queue", "q-depth", ALWAYS},
    {"ops_s", "total_ops/s", ALWAYS},
    {"reads_s", "read/s", ALWAYS},
    {"read_size_kib", "read_sz-KiB", SIZES},
    {"read_kib_s", "read-KiB/s", ALWAYS},
    {"read_ms", "ms/read", ALWAYS},
    {"writes_s", "write/s", ALWAYS},
    {"write_size_kib", "write_sz-KiB", SIZES},
    {"write_kib_s", "write-KiB/s", ALWAYS},
    {"write_ms", "ms/write", ALWAYS},
    {"discards_s", "delete/s", DISCARDS},
    {"discard_size_kib", "delete-sz-KiB", DISCARDS | SIZES},
    {"discard_kib_s", "delete-KiB/s", DISCARDS},
    {"discard_ms", "ms/delete", DISCARDS},
    {"flushes_s", "other/s", FLUSHES},
    {"flush_ms", "ms/other", FLUSHES},
    {"busy_pct", "%busy", ALWAYS},
};

void gstat_columns(struct column_list *list, struct gstat_extras extras)
{
    const uint32_t chosen = (extras.sizes ? SIZES : 0) | (extras.discards ? DISCARDS : 0) |
                            (extras.flushes ? FLUSHES : 0);
    for (size_t i = 0; i < COUNT_OF(layout); i++)
        if ((layout[i].when & ~chosen) == 0)
            columns_pick(list, &disk_schema, layout[i].key);
}

static bool is_printed(const struct disk_row *row)
{
    const bool is_device = row->type != TYPE_TOTAL && row->type != TYPE_NFS;
    return is_device && row->state != STATE_NEW && row->state != STATE_RESET;
}

static size_t spell(char *text, const struct column *column, const struct disk_row *row)
{
    const double number = or_zero(column_number(column, row));
    int decimals = column->unit == UNIT_PERCENT ? 1 : 0;
    if (column->unit == UNIT_MS && number <= 1000)
        decimals = number > 1 ? 1 : 3;
    if (number != 0)
        return format_fixed(text, number, decimals);
    /* Most cells of most devices. */
    memcpy(text, "0.000", sizeof "0.000");
    return decimals > 0 ? strlen("0.") + (size_t)decimals : strlen("0");
}

static void add_right(struct buf *out, const char *text, size_t length, size_t width)
{
    const size_t padding = 1 + width - MIN(width, length);
    char *at = buf_room(out, padding + length);
    memset(at, ' ', padding);
    memcpy(at + padding, text, length);
    out->length += padding + length;
}

static void add_batch(struct buf *out, const struct page *page)
{
    const struct column_list *columns = &page->listing->columns;
    text_add_interval_line(out, page);
    for (size_t c = 0; c < columns->count; c++) {
        const struct column *column = columns->at[c];
        const char *title = column->unit == UNIT_REQUEST_KIB ? "kB" : column->title;
        const size_t width = column->unit == UNIT_PERCENT ? column->width + 1U : column->width;
        add_right(out, title, strlen(title), width);
    }
    buf_add_text(out, " Name\n");
    for (size_t r = 0; r < page->listing->count; r++) {
        const struct entry *entry = &page->listing->entries[r];
        const struct disk_row *row = entry->row;
        if (!is_printed(row))
            continue;
        for (size_t c = 0; c < columns->count; c++) {
            char text[NUMBER_TEXT_MAX];
            const size_t length = spell(text, columns->at[c], row);
            add_right(out, text, length, columns->at[c]->width);
        }
        buf_repeat(out, ' ', 2 + entry->depth);
        text_add_visible(out, row->device);
        buf_add_char(out, '\n');
    }
}

static void add_csv_header(struct buf *out, const struct page *page)
{
    buf_add_text(out, "timestamp,name");
    for (size_t c = 0; c < page->listing->columns.count; c++)
        for (size_t i = 0; i < COUNT_OF(layout); i++)
            if (text_equal(layout[i].key, page->listing->columns.at[c]->key))
                buf_printf(out, ",%s", layout[i].csv_name);
    buf_add_char(out, '\n');
}

static void add_csv_rows(struct buf *out, const struct page *page)
{
    const struct listing *listing = page->listing;
    struct phrase time = {""};
    for (size_t r = 0; r < listing->count; r++) {
        const struct disk_row *row = listing->entries[r].row;
        if (!is_printed(row))
            continue;
        if (time.text[0] == '\0')
            time = timestamp_gstat(row->time);
        buf_add_text(out, time.text);
        buf_add_char(out, ',');
        csv_add_text(out, row->device);
        for (size_t c = 0; c < listing->columns.count; c++) {
            buf_add_char(out, ',');
            out->length += spell(buf_room(out, NUMBER_TEXT_MAX), listing->columns.at[c], row);
        }
        buf_add_char(out, '\n');
    }
}

const struct format format_gstat = {NULL, add_batch};
const struct format format_gstat_csv = {add_csv_header, add_csv_rows};
