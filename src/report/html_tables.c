/* The page's tables. On a narrow screen a row becomes a card, so each cell carries its title. */
#include "report/html.h"
#include "util/text.h"

enum { MOST_ROWS = 500, TABLE_ROOM_PCT = 12, NUMBER_WIDTH = 7 };

static const char *style_of(const struct column *column)
{
    return column->unit == UNIT_TEXT ? " class=\"text\"" : "";
}

static void open_table(struct buf *out, const char *first_title, const struct column_list *columns)
{
    buf_add_text(out, "<table><thead><tr>");
    if (first_title != NULL)
        buf_printf(out, "<th class=\"text\">%s", first_title);
    for (size_t c = 0; c < columns->count; c++)
        if (columns->at[c]->unit != UNIT_TIME)
            buf_printf(out, "<th%s>%s", style_of(columns->at[c]), columns->at[c]->title);
    buf_add_text(out, "<tbody>\n");
}

/* The time of a peak goes under its value. It keeps its month and day, since a log may span many.
 */
static void add_cell(struct buf *out, const struct column *column, enum speed_unit speeds,
                     const void *row)
{
    struct phrase scratch;
    if (column->unit != UNIT_TIME) {
        buf_printf(out, "<td%s data-t=\"%s\">", style_of(column), column->title);
        html_add_short_text(out, column_show_as(column, row, NUMBER_WIDTH, speeds, &scratch));
        return;
    }
    const struct value value = column_value(column, row);
    if (value.kind == VALUE_TIME)
        buf_printf(out, "<small>%s</small>",
                   timestamp_plain(*value.time).text +
                       (timestamp_has_date(*value.time) ? strlen("YYYY-") : 0));
}

static void add_cells(struct buf *out, const struct listing *listing, size_t row)
{
    for (size_t c = 0; c < listing->columns.count; c++)
        add_cell(out, listing->columns.at[c], listing->speeds, listing->entries[row].row);
    buf_add_char(out, '\n');
}

static void add_table(struct buf *out, const struct listing *listing)
{
    open_table(out, NULL, &listing->columns);
    for (size_t r = 0; r < MIN(listing->count, MOST_ROWS); r++) {
        buf_add_text(out, "<tr>");
        add_cells(out, listing, r);
    }
    buf_add_text(out, "</table>\n");
}

static void add_device_name(struct buf *out, const struct html_host *host, size_t index)
{
    const struct device_summary *device = host->devices.entries[index].row;
    struct buf identity = {0};
    buf_add_text(out, "<tr><th class=\"text\">");
    if (index < host->charted)
        buf_printf(out, "<a href=\"#device-%zu-%zu\">", host->summary->place, index);
    html_add_text(out, device->device);
    buf_add_text(out, index < host->charted ? "</a>" : "");
    report_add_identity(&identity, device);
    if (identity.length > 0) {
        buf_add_text(out, "<small>");
        html_add_short_text(out, buf_text(&identity));
        buf_add_text(out, "</small>");
    }
    buf_free(&identity);
}

void html_add_device_table(struct buf *out, const struct html_host *host)
{
    struct listing devices = host->devices;
    const size_t end_bytes = out->length + host->room_bytes / 100 * TABLE_ROOM_PCT;
    size_t shown = 0;
    if (devices.count == 0)
        return;
    columns_pick(&devices.columns, &summary_schema,
                 "read_bytes,write_bytes,ops_s,read_ms,write_ms,busy_pct,hit_pct,"
                 "peak_kib_s,peak_kib_s_time,peak_ops_s,peak_ops_s_time,peak_op_ms,peak_op_ms_time,"
                 "peak_p99_ms,peak_p99_ms_time,peak_queue");
    listing_drop_empty_columns(&devices);
    buf_printf(out, "<h2 id=\"devices-%zu\">Devices</h2>\n<div class=\"devices\">",
               host->summary->place);
    open_table(out, "Device", &devices.columns);
    for (; shown < MIN(devices.count, MOST_ROWS) && out->length < end_bytes; shown++) {
        if (shown == UNFOLDED_ITEMS) {
            buf_add_text(out, "</table><details><summary>The other devices</summary>");
            open_table(out, "Device", &devices.columns);
        }
        add_device_name(out, host, shown);
        add_cells(out, &devices, shown);
    }
    buf_add_text(out, shown > UNFOLDED_ITEMS ? "</table></details></div>\n" : "</table></div>\n");
    if (shown < devices.count)
        buf_printf(
            out,
            "<p class=\"remark\">%zu are listed, and %zu more are not; choose some with -f.</p>\n",
            shown, devices.count - shown);
}

void html_add_section(struct buf *out, const struct summary *summary, const struct section *section)
{
    const struct listing shown = section_shown(section);
    char remark[4096];
    if (shown.count + section->remarks.length == 0)
        return;
    buf_printf(out, "<div id=\"%s-%zu\"><h2>%s</h2>\n", section->key, summary->place,
               section->title);
    if (shown.count > 0)
        add_table(out, &shown);
    for (const char *at = section->remarks.bytes;
         section->remarks.length > 0 && text_next_word(&at, '\n', remark, sizeof remark);) {
        buf_add_text(out, "<p class=\"remark\">");
        html_add_text(out, remark);
        buf_add_text(out, "</p>\n");
    }
    buf_add_text(out, "</div>\n");
}

void html_add_processes(struct buf *out, const struct device_summary *device)
{
    if (device->process_count == 0)
        return;
    /* Under the charts, it could be taken to follow their zoom. */
    buf_add_text(out, "<p class=\"remark whole\">Busiest over the whole report</p>");
    struct listing listing = {0};
    columns_add_all(&listing.columns, &process_total_schema);
    listing_add_array(&listing, device->processes, device->process_count,
                      sizeof *device->processes);
    listing_drop_empty_columns(&listing);
    add_table(out, &listing);
    listing_free(&listing);
}
