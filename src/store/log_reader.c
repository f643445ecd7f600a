/* Reads a log. Columns are found by name, and those of a later release are carried along as text.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "model/tables/procs.h"
#include "store/cells.h"
#include "store/csv_reader.h"
#include "store/log_texts.h"
#include "store/source.h"
#include "util/text.h"

#define GAP_FACTOR 3
/* An interval that has lost its decimal point is a million times too long. */
#define LEAST_MANGLED_INTERVAL_S 1e5

struct log_reader {
    struct csv_reader csv;
    struct line_position header_at;
    const struct column *bound[MAX_COLUMNS]; /* each cell's column; NULL to ignore it */
    size_t width;
    size_t time_at, device_at;
    bool lacks_states;
    int type_at; /* -1 if there is no such column */
    struct column foreign[MAX_COLUMNS];
    size_t foreign_count;
    struct arena foreign_keys;

    bool held;   /* the current record belongs to the next frame */
    bool failed; /* in reading past the end of the last frame; the next one gives the error */
    struct error failure;
    char time_text[64];
    struct timestamp time, previous_time;
    double previous_apart_s;
    /* Of the frame in hand: */
    size_t total; /* that row's place plus one, or 0 */
    bool lacks_types;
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

static const struct column *column_named(struct log_reader *log, const char *name,
                                         bool first_header)
{
    const struct column *column = schema_find(&disk_schema, name);
    if (column != NULL || name[0] == '\0')
        return column;
    column =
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

static bool bind_header(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    const struct csv_reader *csv = &log->csv;
    const bool first_header = source->columns.count == 0;
    if (csv_find(csv, "probe") >= 0 && csv_find(csv, "step") >= 0)
        return fail(error,
                    "%s holds a probe's results, not a log; use it with 'dmon probe NAME "
                    "--compare'",
                    source->lines.input.name);
    const bool of_other_table =
        csv_find(csv, "pid") >= 0 || csv_find(csv, "op") >= 0 || csv_find(csv, "kind") >= 0;
    if (of_other_table && csv_find(csv, "type") < 0 && csv_find(csv, "ops_s") < 0)
        return fail(error,
                    "%s is no log, but a table of other things than devices; if it is a "
                    "recording's, name its folder",
                    source->lines.input.name);
    for (size_t i = 0; i < csv->count; i++) {
        log->bound[i] = column_named(log, csv->cells[i], first_header);
        if (log->bound[i] != NULL && csv_find(csv, csv->cells[i]) != (int)i)
            return fail_at_line(&source->lines, error, "the column '%s' is there twice",
                                csv->cells[i]);
        if (log->bound[i] != NULL && first_header)
            columns_add(&source->columns, log->bound[i]);
    }
    for (log->width = csv->count; log->bound[log->width - 1] == NULL;)
        log->width--;
    log->header_at = csv->position;
    log->time_at = (size_t)csv_find(csv, "time");
    log->device_at = (size_t)csv_find(csv, "device");
    log->type_at = csv_find(csv, "type");
    log->lacks_states = csv_find(csv, "state") < 0;
    if (csv_find(csv, "interval_s") < 0)
        text_format(source->warning, sizeof source->warning,
                    "%s has no column interval_s, so intervals are guessed from the times, and the "
                    "first sample counts in no total",
                    source->lines.input.name);
    return true;
}

static bool recognise(struct source *source, struct error *error)
{
    struct csv_reader csv = {.lines = &source->lines};
    if (!csv_take_header(&csv, "time", "device")) {
        csv_free(&csv);
        return false;
    }
    struct log_reader *log = memory_new(1, sizeof *log);
    log->csv = csv;
    source->reader = log;
    bind_header(source, error);
    return true;
}

static enum date_result read_time(struct source *source)
{
    struct log_reader *log = source->reader;
    const char *cell = log->time_at < log->csv.count ? log->csv.cells[log->time_at] : "";
    if (cell[0] != '\0' && text_equal(cell, log->time_text))
        return DATE_WITH_OFFSET;
    const enum date_result result = date_parse(cell, &source->options.date_order, &log->time);
    const bool valid = result == DATE_WITH_OFFSET || result == DATE_WITHOUT_OFFSET;
    text_copy(log->time_text, sizeof log->time_text, valid ? cell : "");
    return result;
}

static void warn_of_line(struct source *source, const char *text)
{
    const struct log_reader *log = source->reader;
    text_format(source->warning, sizeof source->warning, "%s:%" PRIu64 ": %s",
                source->lines.input.name, log->csv.position.number, text);
}

static bool is_torn(struct source *source)
{
    const struct log_reader *log = source->reader;
    const struct csv_reader *csv = &log->csv;
    if (source->lines.terminated)
        return false;
    const bool torn = csv->count < log->width || csv->open_quote;
    /* An editor may drop the last newline, so a line with all its cells is kept. */
    if (torn ||
        (csv->cells[csv->count - 1][0] != '\0' && log->bound[log->width - 1]->unit == UNIT_TEXT))
        warn_of_line(source, torn ? "the last line is torn and was skipped"
                                  : "the last line has no end, so its last cell may be torn");
    return torn;
}

static bool check_row(const struct source *source, enum date_result time, struct error *error)
{
    const struct log_reader *log = source->reader;
    const struct csv_reader *csv = &log->csv;
    size_t count = csv->count;
    while (count > log->width && csv->cells[count - 1][0] == '\0')
        count--;
    if (count != log->width)
        return fail_at_line(&source->lines, error, "%zu cells, but the header has %zu", count,
                            log->width);
    if (time == DATE_AMBIGUOUS)
        return fail_at_line(&source->lines, error,
                            "'%s' could have its day or its month first; say "
                            "which with --date-order dmy or mdy",
                            csv->cells[log->time_at]);
    if (time == DATE_INVALID)
        return fail_at_line(&source->lines, error, "'%.60s' in time is not a date and time",
                            csv->cells[log->time_at]);
    const size_t name_length = strlen(csv->cells[log->device_at]);
    return (name_length > 0 && name_length < DEVICE_NAME_MAX) ||
           fail_at_line(&source->lines, error, "the device's name is empty or too long");
}

/* Where logs were joined, the next may have other columns, or another separator. */
static bool is_another_header(struct log_reader *log)
{
    struct csv_reader *csv = &log->csv;
    if (csv->count == 1)
        csv->lines->text = csv->cells[0] == csv->joined.bytes ? "" : csv->cells[0];
    const bool is_header = csv->count == 1 ? csv_take_header(csv, "time", "device")
                                           : csv_record_is_header(csv, "time", "device");
    if (is_header)
        csv->decimal_mark = csv->assumed_mark = 0;
    else if (csv->count == 0)
        csv->cells[csv->count++] = csv->lines->text;
    return is_header;
}

/* A row of sums or of units, added in a spreadsheet, has neither a time nor a device. */
static bool skip_remark(struct source *source)
{
    const struct log_reader *log = source->reader;
    const struct csv_reader *csv = &log->csv;
    if (csv->count < log->width || !csv_is_remark(csv, log->time_at, log->device_at))
        return false;
    warn_of_line(source, "skipped a row that has neither a time nor a device");
    return true;
}

/* `cat` puts the next log's header right behind a torn line. If so, only the header is left. */
static bool drop_torn_start(struct source *source)
{
    struct csv_reader *csv = &((struct log_reader *)source->reader)->csv;
    const int second = is_digit(csv->cells[0][0]) ? csv_find(csv, "interval_s") : -1;
    char *first = second > 0 ? strrchr(csv->cells[second - 1], 't') : NULL;
    if (first == NULL || !text_equal(first, "time") || csv_find(csv, "device") != second + 1)
        return false;
    csv->cells[second - 1] = first;
    csv->count -= (size_t)second - 1;
    memmove(csv->cells, csv->cells + second - 1, csv->count * sizeof *csv->cells);
    warn_of_line(source, "a torn line runs into the next log's header, and was skipped");
    return true;
}

static enum next next_row(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    for (;;) {
        const enum next next = csv_next(&log->csv, error);
        if (next != NEXT_FOUND)
            return next;
        if (is_torn(source))
            return NEXT_END;
        const enum date_result time = read_time(source);
        if (time == DATE_INVALID && skip_remark(source))
            continue;
        const bool glued =
            (time == DATE_INVALID || log->csv.count > log->width) && drop_torn_start(source);
        if ((time != DATE_INVALID && !glued) || !is_another_header(log))
            return check_row(source, time, error) ? NEXT_FOUND : NEXT_FAILED;
        if (!bind_header(source, error))
            return NEXT_FAILED;
    }
}

static const char *const *read_foreign(struct source *source)
{
    const struct log_reader *log = source->reader;
    const size_t size = log->foreign_count * sizeof(char *);
    const char **cells = memset(arena_take(&source->frame.texts, size), 0, size);
    for (size_t i = 0; i < log->width; i++)
        if (log->bound[i] != NULL && log->bound[i]->derive == foreign_value)
            cells[log->bound[i]->offset] = csv_text(log->csv.cells[i], &source->frame.texts);
    return cells;
}

static bool is_listed(const void *frame, const char *device)
{
    return frame_find(frame, device) != NULL;
}

/* For rows whose type was edited out, and which add_row has therefore called `other`. */
static void guess_types(struct frame *frame)
{
    char disk[DEVICE_NAME_MAX];
    for (size_t i = 0; i < disk_count(frame); i++) {
        struct disk_row *row = disk_at(frame, i);
        if (row->type == TYPE_OTHER && device_guess_partition(row->device, is_listed, frame, disk))
            row->type = TYPE_PART;
        else if (row->type == TYPE_OTHER)
            row->type = device_type_by_name(row->device);
    }
}

static bool add_row(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    if (disk_count(&source->frame) > MAX_DEVICES)
        return fail_at_line(&source->lines, error, "more than %d devices in one sample",
                            MAX_DEVICES);
    struct disk_row *row = frame_add(&source->frame, "", TYPE_DISK);
    source->frame.lacks_states = log->lacks_states;
    for (size_t i = 0; i < log->width; i++) {
        const char *cell = log->csv.cells[i];
        if (cell[0] != '\0' && log->bound[i] != NULL &&
            !cell_read(&log->csv, log->bound[i], cell, row, &source->frame.texts, error))
            return false;
    }
    if (log->type_at < 0 || log->csv.cells[log->type_at][0] == '\0') {
        row->type = text_equal(row->device, "total") ? TYPE_TOTAL : TYPE_OTHER;
        log->lacks_types = true;
    }
    if (row->type == TYPE_TOTAL)
        log->total = disk_count(&source->frame);
    if (log->foreign_count > 0)
        row->foreign = read_foreign(source);
    return true;
}

/* A sample ends when the time or a name says so: `total` may have been removed, or sorted before
 * `vda`, and times may have been cut to whole seconds. */
static bool starts_next_frame(const struct source *source)
{
    const struct log_reader *log = source->reader;
    const struct frame *frame = &source->frame;
    const char *device = log->csv.cells[log->device_at];
    if (disk_count(frame) == 0)
        return false;
    if (log->time.ns != frame->time.ns)
        return true;
    return log->total > 0 ? frame_find(frame, device) != NULL
                          : text_equal(device, disk_at(frame, 0)->device);
}

/* The same device again at the same millisecond, as where joined logs were sorted. */
static bool follows_itself(const struct source *source)
{
    const struct log_reader *log = source->reader;
    const struct frame *frame = &source->frame;
    if (disk_count(frame) == 0 || log->time.ns != frame->time.ns)
        return false;
    if (!text_equal(log->csv.cells[log->device_at], disk_at(frame, disk_count(frame) - 1)->device))
        return false;
    const char *seconds = strrchr(log->time_text, '.');
    return seconds != NULL && seconds - log->time_text >= (int)strlen("YYYY-MM-DDThh:mm:ss");
}

static bool are_alike(const struct disk_row *a, const struct disk_row *b)
{
    return or_zero(a->interval_s) == or_zero(b->interval_s) &&
           text_equal(text_or(a->id, ""), text_or(b->id, "")) &&
           text_equal(text_or(a->host, ""), text_or(b->host, "")) &&
           memcmp((const char *)a + ROW_FIGURES_AT, (const char *)b + ROW_FIGURES_AT,
                  ROW_FIGURES * sizeof(double)) == 0;
}

/* Skips a copy of the row before it. A `total` that differs begins the next sample. */
static bool take_double(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    struct frame *frame = &source->frame;
    const size_t total = log->total;
    if (!add_row(source, error))
        return false;
    const struct disk_row *again = disk_at(frame, --frame_open_table(frame, &disk_schema)->count);
    log->total = total;
    if (are_alike(again, again - 1))
        warn_of_line(source, "rows are there twice, and were read once");
    else if (again->type == TYPE_TOTAL)
        log->held = true;
    else
        return fail_at_line(&source->lines, error,
                            "%s has two different rows at one time, as if the logs of several "
                            "hosts were sorted together; name them as separate files",
                            again->device);
    return true;
}

/* The interval is a guess, for rows that have lost theirs. A sudden long one is more likely a gap,
 * over which the sample's rates must not be spread. */
static void begin_frame(struct source *source)
{
    struct log_reader *log = source->reader;
    const bool follows = log->previous_time.ns > 0 && log->time.ns > log->previous_time.ns;
    const double apart_s = follows ? seconds_of(log->time.ns - log->previous_time.ns) : UNKNOWN;
    const bool sudden = log->previous_apart_s > 0 && apart_s > GAP_FACTOR * log->previous_apart_s;
    source->frame.time = log->time;
    source->frame.interval_s = sudden ? log->previous_apart_s : apart_s;
    log->previous_time = log->time;
    log->previous_apart_s = apart_s;
}

/* Behind `total` a sample may be whole, so nothing that follows may hold it up or spoil it. */
static enum next next_row_of_frame(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    if (log->held) {
        log->held = false;
        return NEXT_FOUND;
    }
    if (log->total == 0)
        return next_row(source, error);
    if (!lines_are_ready(&source->lines))
        return NEXT_END;
    const enum next next = next_row(source, &log->failure);
    log->failed = next == NEXT_FAILED;
    return log->failed ? NEXT_END : next;
}

static bool read_rows(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    do {
        const enum next next = next_row_of_frame(source, error);
        if (next != NEXT_FOUND)
            return next == NEXT_END;
        if (disk_count(&source->frame) == 0)
            begin_frame(source);
        bool read = true;
        if (follows_itself(source))
            read = take_double(source, error);
        else if (starts_next_frame(source))
            log->held = true;
        else
            read = add_row(source, error);
        if (!read)
            return false;
    } while (!log->held);
    return true;
}

static void put_total_last(struct frame *frame, size_t place)
{
    const struct disk_row total = *disk_at(frame, place);
    memmove(disk_at(frame, place), disk_at(frame, place + 1),
            (disk_count(frame) - place - 1) * sizeof total);
    *disk_at(frame, disk_count(frame) - 1) = total;
    frame_reindex(frame);
}

static enum next next_frame(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    struct frame *frame = &source->frame;
    if (log->failed) {
        *error = log->failure;
        return NEXT_FAILED;
    }
    frame_reset(frame);
    log->total = 0;
    log->lacks_types = false;
    if (!read_rows(source, error))
        return NEXT_FAILED;
    if (disk_count(frame) == 0)
        return NEXT_END;
    if (log->total > 0 && log->total < disk_count(frame))
        put_total_last(frame, log->total - 1);
    if (log->lacks_types)
        guess_types(frame);
    frame->interval_s = disk_at(frame, disk_count(frame) - 1)->interval_s;
    if (frame->interval_s >= max_known(LEAST_MANGLED_INTERVAL_S, 1000 * log->previous_apart_s) &&
        log->previous_apart_s > 0) {
        lines_set_error(&source->lines, error,
                        "interval_s is far longer than the time between samples: " MANGLED_HINT);
        return NEXT_FAILED;
    }
    log_texts_parse(frame, (source->options.needs & table_need(&process_schema)) != 0);
    return NEXT_FOUND;
}

static struct source_position tell(const struct source *source)
{
    const struct log_reader *log = source->reader;
    return (struct source_position){log->held ? log->csv.position : lines_tell(&source->lines),
                                    log->header_at};
}

static bool retake_header(struct source *source, struct error *error)
{
    struct log_reader *log = source->reader;
    char *glued = strstr(source->lines.text, "time,interval_s,device");
    if (glued != NULL && is_digit(source->lines.text[0]))
        source->lines.text = glued;
    return csv_take_header(&log->csv, "time", "device") && bind_header(source, error);
}

static bool seek(struct source *source, struct source_position position, struct error *error)
{
    struct log_reader *log = source->reader;
    if (position.header.offset != log->header_at.offset) {
        lines_seek(&source->lines, position.header);
        if (lines_next(&source->lines, error) != NEXT_FOUND || !retake_header(source, error))
            return fail(error, "%s changed while it was being read", source->lines.input.name);
        log->csv.decimal_mark = log->csv.assumed_mark = 0;
    }
    lines_seek(&source->lines, position.line);
    log->held = log->failed = false;
    log->previous_time.ns = 0;
    return true;
}

static void close_log(struct source *source)
{
    struct log_reader *log = source->reader;
    csv_free(&log->csv);
    arena_free(&log->foreign_keys);
    free(log);
}

const struct source_kind source_kind_log = {recognise, next_frame, tell, seek, close_log, NULL};
