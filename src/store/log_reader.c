/* A log as a source: one table, whose texts `top` and `note` spell two more. Columns of a later
 * release are carried along as text. */
#include <stdlib.h>

#include "model/tables/procs.h"
#include "store/disk_reader.h"
#include "store/log_texts.h"
#include "store/source.h"
#include "util/text.h"

struct log_reader {
    struct table_reader rows; /* first, so that its hooks find the rest */
    struct disk_reader disks;
    struct column_list *columns; /* those of the first header */
    bool lacks_states;
    struct column foreign[MAX_COLUMNS];
    size_t foreign_count;
    struct arena foreign_keys;
};

/* A number stays a number if writing it again gives the same text. */
static struct value foreign_value(const struct column *column, const void *any)
{
    const struct disk_row *row = any;
    const char *text = row->foreign != NULL ? row->foreign[column->offset] : NULL;
    struct phrase again;
    if (text == NULL)
        return value_of_text(NULL);
    const double number = strtod(text, NULL);
    format_trimmed(again.text, isfinite(number) ? number : 0, 3);
    return text_equal(again.text, text) ? value_of_number(number) : value_of_text(text);
}

static const struct column *foreign_column(struct log_reader *log, const char *name,
                                           bool first_header)
{
    const struct column *column =
        schema_find(&(struct schema){.columns = log->foreign, .count = log->foreign_count}, name);
    if (column != NULL || !first_header)
        return column;
    const char *key = arena_text(&log->foreign_keys, name, strlen(name));
    log->foreign[log->foreign_count] = (struct column){.key = key,
                                                       .title = key,
                                                       .help = "",
                                                       .storage = STORE_DERIVED,
                                                       .offset = log->foreign_count,
                                                       .derive = foreign_value};
    return &log->foreign[log->foreign_count++];
}

static bool check_header(struct table_reader *rows)
{
    struct log_reader *log = (struct log_reader *)rows;
    const struct csv_reader *csv = &rows->csv;
    const char *name = csv->lines->input.name;
    const bool first_header = log->columns->count == 0;
    if (csv_find(csv, "probe") >= 0 && csv_find(csv, "step") >= 0)
        return fail(&rows->failure,
                    "%s holds a probe's results, not a log; use it with 'dmon probe NAME "
                    "--compare'",
                    name);
    const bool of_other_table =
        csv_find(csv, "pid") >= 0 || csv_find(csv, "op") >= 0 || csv_find(csv, "kind") >= 0;
    if (of_other_table && csv_find(csv, "type") < 0 && csv_find(csv, "ops_s") < 0)
        return fail(&rows->failure,
                    "%s is no log, but a table of other things than devices; if it is a "
                    "recording's, name its folder",
                    name);
    for (size_t i = 0; i < csv->count; i++) {
        if (rows->bound[i] == NULL && csv->cells[i][0] != '\0')
            rows->bound[i] = foreign_column(log, csv->cells[i], first_header);
        if (rows->bound[i] != NULL && first_header)
            columns_add(log->columns, rows->bound[i]);
    }
    log->lacks_states = csv_find(csv, "state") < 0;
    if (csv_find(csv, "interval_s") < 0)
        lines_warn(csv->lines, "there is no column interval_s, so intervals are guessed from the "
                               "times, and the first sample counts in no total");
    return true;
}

static void finish_row(struct table_reader *rows, struct frame *frame, struct disk_row *row)
{
    const struct log_reader *log = (struct log_reader *)rows;
    frame->lacks_states = log->lacks_states;
    if (log->foreign_count == 0)
        return;
    const size_t size = log->foreign_count * sizeof(char *);
    const char **cells = memset(arena_take(&frame->texts, size), 0, size);
    for (size_t i = 0; i < rows->width; i++)
        if (rows->bound[i] != NULL && rows->bound[i]->derive == foreign_value)
            cells[rows->bound[i]->offset] = csv_text(&rows->csv, rows->csv.cells[i], &frame->texts);
    row->foreign = cells;
}

static void close_log(struct source *source)
{
    struct log_reader *log = source->reader;
    csv_free(&log->rows.csv);
    arena_free(&log->foreign_keys);
    free(log);
}

static bool recognise(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader = memory_new(1, sizeof *log);
    log->rows.schema = &disk_schema;
    log->rows.csv.lines = &source->lines;
    log->rows.date_order = source->options.date_order;
    log->rows.check_header = check_header;
    log->disks.finish_row = finish_row;
    log->columns = &source->columns;
    if (!table_reader_take_header(&log->rows)) {
        close_log(source);
        return false;
    }
    if (log->rows.row == ROW_FAILED)
        *error = log->rows.failure;
    return true;
}

static enum next next_frame(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    struct frame *frame = &source->frame;
    frame_reset(frame);
    const enum next next = table_reader_peek(&log->rows);
    if (next == NEXT_END)
        return next;
    if (next == NEXT_FAILED || !disk_reader_take(&log->disks, &log->rows, frame)) {
        *error = log->rows.failure;
        return NEXT_FAILED;
    }
    log_texts_parse(frame, (source->options.needs & table_need(&process_schema)) != 0);
    return NEXT_FOUND;
}

static struct source_position tell(const struct source *source)
{
    const struct table_reader *rows = source->reader;
    return (struct source_position){
        rows->row == ROW_HELD ? rows->csv.position : lines_tell(&source->lines), rows->header_at};
}

static bool seek(struct source *source, struct source_position position, struct error *error)
{
    struct log_reader *log = source->reader;
    struct lines *lines = &source->lines;
    if (position.header.offset != log->rows.header_at.offset) {
        lines_seek(lines, position.header);
        const bool found = lines_next(lines, error) == NEXT_FOUND;
        char *glued = found ? strstr(lines->text, "time,interval_s,device") : NULL;
        if (glued != NULL && is_digit(lines->text[0]))
            lines->text = glued;
        if (!found || !table_reader_take_header(&log->rows) || log->rows.row == ROW_FAILED)
            return fail(error, "%s changed while it was being read", lines->input.name);
    }
    lines_seek(lines, position.line);
    table_reader_skip(&log->rows);
    log->disks.previous_ns = 0;
    return true;
}

const struct source_kind source_kind_log = {recognise, next_frame, tell, seek, close_log, NULL};
