#include "store/table_reader.h"

#include <stdlib.h>

#include "model/device.h"
#include "store/cells.h"
#include "util/text.h"

#define fail_row(reader, ...) fail_at_line((reader)->csv.lines, &(reader)->failure, __VA_ARGS__)

/* Besides `time`, the column by which a header is known. */
static const char *key_column(const struct table_reader *reader)
{
    return reader->segment_ns != 0 ? "interval_s" : "device";
}

static bool bind_header(struct table_reader *reader)
{
    struct csv_reader *csv = &reader->csv;
    for (size_t i = 0; i < csv->count; i++)
        reader->bound[i] = schema_find(reader->schema, csv->cells[i]);
    if (reader->check_header != NULL && !reader->check_header(reader))
        return false;
    for (size_t i = 0; i < csv->count; i++)
        if (reader->bound[i] != NULL && csv_find(csv, csv->cells[i]) != (int)i)
            return fail_row(reader, "the column '%s' is there twice", csv->cells[i]);
    for (reader->width = csv->count; csv->cells[reader->width - 1][0] == '\0';)
        reader->width--;
    reader->header_at = csv->position;
    reader->time_at = (size_t)csv_find(csv, "time");
    const int device_at = csv_find(csv, "device");
    reader->key_at = device_at >= 0 ? (size_t)device_at : reader->time_at;
    csv->is_unedited = reader->segment_ns != 0;
    csv->decimal_mark = csv->is_unedited && csv->separator == ',' ? '.' : '\0';
    csv->assumed_mark = 0;
    return true;
}

bool table_reader_take_header(struct table_reader *reader)
{
    if (!csv_take_header(&reader->csv, "time", key_column(reader)))
        return false;
    reader->row = bind_header(reader) ? ROW_UNREAD : ROW_FAILED;
    return true;
}

static enum date_result read_time(struct table_reader *reader)
{
    const char *cell =
        reader->time_at < reader->csv.count ? reader->csv.cells[reader->time_at] : "";
    if (cell[0] != '\0' && text_equal(cell, reader->time_text))
        return DATE_WITH_OFFSET;
    enum date_result result = date_parse(cell, &reader->date_order, &reader->time);
    if (reader->segment_ns != 0 && llabs(reader->time.ns - reader->segment_ns) > NS_PER_DAY)
        result = DATE_INVALID;
    const bool valid = result == DATE_WITH_OFFSET || result == DATE_WITHOUT_OFFSET;
    text_copy(reader->time_text, sizeof reader->time_text, valid ? cell : "");
    return result;
}

/* An editor may drop the last newline, so a line with all its cells is kept. */
static bool is_torn(const struct table_reader *reader)
{
    const struct csv_reader *csv = &reader->csv;
    if (csv->lines->terminated)
        return false;
    const struct column *last = reader->bound[reader->width - 1];
    const bool torn = csv->count < reader->width || csv->open_quote;
    if (torn)
        lines_warn(csv->lines, "the last line is torn and was skipped");
    else if (csv->cells[csv->count - 1][0] != '\0' && last != NULL && last->unit == UNIT_TEXT)
        lines_warn(csv->lines, "the last line has no end, so its last cell may be torn");
    return torn;
}

static bool check_row(struct table_reader *reader, enum date_result time)
{
    const struct csv_reader *csv = &reader->csv;
    size_t count = csv->count;
    while (count > reader->width && csv->cells[count - 1][0] == '\0')
        count--;
    if (csv->open_quote)
        return fail_row(reader, "a quote is never closed");
    if (count != reader->width)
        return fail_row(reader, "%zu cells, but the header has %zu", count, reader->width);
    if (time == DATE_AMBIGUOUS)
        return fail_row(reader, "'%s' " AMBIGUOUS_DATE, csv->cells[reader->time_at]);
    return time != DATE_INVALID ||
           fail_row(reader, "'%.60s' in time is not a date and time%s", csv->cells[reader->time_at],
                    reader->segment_ns != 0 ? " of this file" : "");
}

/* `cat` puts the next log's header right behind a torn line. If so, only the header is left. */
static bool drop_torn_start(struct csv_reader *csv)
{
    const int second = is_digit(csv->cells[0][0]) ? csv_find(csv, "interval_s") : -1;
    char *first = second > 0 ? strrchr(csv->cells[second - 1], 't') : NULL;
    if (first == NULL || !text_equal(first, "time") || csv_find(csv, "device") != second + 1)
        return false;
    csv->cells[second - 1] = first;
    csv->count -= (size_t)second - 1;
    memmove(csv->cells, csv->cells + second - 1, csv->count * sizeof *csv->cells);
    lines_warn(csv->lines, "a torn line runs into the next log's header, and was skipped");
    return true;
}

/* Where logs were joined, the next may have other columns, or another separator. */
static bool is_another_header(struct csv_reader *csv, const char *key)
{
    if (csv->count > 1)
        return csv_record_is_header(csv, "time", key);
    csv->lines->text = csv->cells[0] == csv->joined.bytes ? "" : csv->cells[0];
    if (csv_take_header(csv, "time", key))
        return true;
    csv->cells[csv->count++] = csv->lines->text;
    return false;
}

/* Holds the record if it is a row. False if it is a bad one. */
static bool sort_record(struct table_reader *reader)
{
    struct csv_reader *csv = &reader->csv;
    const enum date_result time = read_time(reader);
    if (time == DATE_INVALID && csv->count >= reader->width &&
        csv_is_remark(csv, reader->time_at, reader->key_at)) {
        lines_warn(csv->lines, "skipped a row that has neither a time nor a device");
        return true;
    }
    const bool glued = (time == DATE_INVALID || csv->count > reader->width) && drop_torn_start(csv);
    if ((time == DATE_INVALID || glued) && is_another_header(csv, key_column(reader))) {
        reader->row = bind_header(reader) ? ROW_UNREAD : ROW_FAILED;
        return true;
    }
    reader->row = ROW_HELD;
    return check_row(reader, time);
}

void table_reader_reject(struct table_reader *reader)
{
    reader->row = reader->segment_ns != 0 ? ROW_UNREAD : ROW_FAILED;
    if (reader->row == ROW_FAILED || reader->has_warned)
        return;
    reader->has_warned = true;
    error_hint(&reader->failure, "the row is left out");
    warnings_add(reader->csv.lines->warnings, reader->failure.text);
}

enum next table_reader_peek(struct table_reader *reader)
{
    while (reader->row == ROW_UNREAD) {
        const enum next next = csv_next(&reader->csv, &reader->failure);
        if (next == NEXT_END || (next == NEXT_FOUND && is_torn(reader)))
            return NEXT_END;
        if (next == NEXT_FAILED)
            reader->row = ROW_FAILED;
        else if (!sort_record(reader))
            table_reader_reject(reader);
    }
    return reader->row == ROW_HELD ? NEXT_FOUND : NEXT_FAILED;
}

static bool read_cells(struct table_reader *reader, void *row, struct arena *texts)
{
    for (size_t i = 0; i < reader->width; i++) {
        const char *cell = reader->csv.cells[i];
        if (cell[0] != '\0' && reader->bound[i] != NULL &&
            !cell_read(&reader->csv, reader->bound[i], cell, row, texts, &reader->failure))
            return false;
    }
    const size_t key_length = strlen(row_key(reader->schema, row));
    return reader->schema->key_offset == 0 || (key_length > 0 && key_length < DEVICE_NAME_MAX) ||
           fail_row(reader, "the name is empty or too long");
}

void *table_reader_take(struct table_reader *reader, struct frame *frame)
{
    struct table *table = frame_open_table(frame, reader->schema);
    void *row = frame_add_row(frame, reader->schema);
    reader->row = ROW_UNREAD;
    if (table->count > MAX_DEVICES + 1)
        lines_set_error(reader->csv.lines, &reader->failure, "more than %d devices in one sample",
                        MAX_DEVICES);
    else if (read_cells(reader, row, &frame->texts))
        return row;
    table->count--;
    table_reader_reject(reader);
    return NULL;
}
