#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "model/tables/disks.h"
#include "store/cells.h"
#include "store/dates.h"
#include "store/recording/table_reader.h"
#include "util/io.h"
#include "util/text.h"

/* A segment is closed at 8 MiB, and its last sample may add some tens. */
#define MOST_FILE_BYTES ((int64_t)(128 * MIB))

/* Only the first is kept. */
static struct error *damage_of(struct table_reader *reader)
{
    return error_while(reader->damage.text[0] == '\0', &reader->damage);
}

/* gzip's checksum comes last, and until then a flipped bit gives figures that look right. So the
 * file is first read through. One that is only cut off is right up to there. */
static bool check_gzip(struct table_reader *reader, int fd)
{
    char bytes[65536];
    int status = Z_ERRNO;
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    gzFile file = copy >= 0 ? gzdopen(copy, "rb") : NULL;
    if (file == NULL) {
        io_close(&copy);
        return fail_errno(damage_of(reader), errno, "cannot read %s", reader->path);
    }
    int64_t length = 0;
    for (int got = 1; got > 0 && length <= MOST_FILE_BYTES; length += got)
        got = gzread(file, bytes, sizeof bytes);
    (void)gzerror(file, &status);
    (void)gzclose(file); /* it would only repeat the status */
    if (length > MOST_FILE_BYTES)
        return fail(damage_of(reader),
                    "%s unpacks to over 128 MiB, which no file of a recording does, so its rows "
                    "are left out",
                    reader->path);
    reader->cut_off = status == Z_BUF_ERROR;
    if (reader->cut_off)
        error_set(damage_of(reader), 0, false, "%s is cut off, and was read up to there",
                  reader->path);
    else if (status != Z_OK)
        return fail(damage_of(reader), "%s is damaged, so its rows are left out", reader->path);
    return lseek(fd, 0, SEEK_SET) == 0 ||
           fail_errno(damage_of(reader), errno, "cannot read %s", reader->path);
}

static bool read_header(struct table_reader *reader)
{
    struct csv_reader *csv = &reader->csv;
    const enum next next = lines_next(&reader->lines, damage_of(reader));
    if (reader->is_open_file && (next == NEXT_END || !reader->lines.terminated))
        return false;
    if (next != NEXT_FOUND || !csv_take_header(csv, "time", "interval_s"))
        return fail(damage_of(reader), "%s has no header, so its rows are left out", reader->path);
    csv->decimal_mark = csv->separator == ',' ? '.' : ',';
    reader->width = csv->count;
    reader->time_at = (size_t)csv_find(csv, "time");
    for (size_t i = 0; i < csv->count; i++)
        reader->bound[i] = schema_find(reader->schema, csv->cells[i]);
    return true;
}

static bool read_time(struct table_reader *reader)
{
    const struct csv_reader *csv = &reader->csv;
    if (csv->open_quote)
        return fail_at_line(&reader->lines, damage_of(reader),
                            "a quote is never closed; the row is left out");
    if (csv->count != reader->width)
        return fail_at_line(&reader->lines, damage_of(reader),
                            "%zu cells, but the header has %zu; the row is left out", csv->count,
                            reader->width);
    const char *cell = csv->cells[reader->time_at];
    if (cell[0] != '\0' && text_equal(cell, reader->time_text))
        return true;
    struct timestamp time;
    const bool parsed =
        date_parse(cell, &(enum date_order){ORDER_UNKNOWN}, &time) == DATE_WITH_OFFSET;
    if (!parsed || llabs(time.ns - reader->start_ns) > NS_PER_DAY)
        return fail_at_line(&reader->lines, damage_of(reader),
                            "'%.60s' is no time of this file; the row is left out", cell);
    reader->time = time;
    text_copy(reader->time_text, sizeof reader->time_text, cell);
    return true;
}

/* A row is a line: a stray quote must not swallow the lines after it, as it would in a
 * spreadsheet's file. */
static bool next_line(struct table_reader *reader)
{
    struct lines *lines = &reader->lines;
    struct csv_reader *csv = &reader->csv;
    if (lines_next(lines, damage_of(reader)) != NEXT_FOUND)
        return false;
    if (reader->is_open_file && (lines->position.offset >= reader->size || !lines->terminated))
        return false;
    if (!lines->terminated) {
        reader->cut_off = true;
        return fail_at_line(lines, damage_of(reader),
                            "the file is cut off, and was read up to there");
    }
    csv->count = csv_split(lines->text, csv->separator, csv->cells, &csv->open_quote);
    return true;
}

static void advance(struct table_reader *reader)
{
    do
        reader->has_rows = next_line(reader);
    while (reader->has_rows && (reader->lines.length == 0 || !read_time(reader)));
    lines_note_useful(&reader->lines);
}

/* Upkeep may compress it at any moment, and the forms are in an order that cannot miss it. */
static int open_some_form(struct table_reader *reader, int directory, const char *folder,
                          int64_t start_ns)
{
    for (enum file_form form = FORM_OPEN; form <= FORM_UNZIPPED; form++) {
        const struct file_name name = segment_file_name(reader->schema, start_ns, form);
        const int fd = openat(directory, name.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0 && errno == ENOENT)
            continue;
        const int reason = errno;
        reader->is_open_file = form == FORM_OPEN;
        text_format(reader->path, sizeof reader->path, "%s/%s", folder, name.text);
        if (fd < 0)
            error_set(&reader->damage, reason, false, "cannot open %s", reader->path);
        return fd;
    }
    return -1;
}

bool table_reader_open(struct table_reader *reader, int directory, const char *folder,
                       const struct schema *schema, int64_t start_ns)
{
    struct stat status;
    *reader =
        (struct table_reader){.schema = schema, .start_ns = start_ns, .csv.lines = &reader->lines};
    const int fd = open_some_form(reader, directory, folder, start_ns);
    input_adopt(&reader->lines.input, fd, reader->path);
    if (fd < 0)
        return reader->damage.text[0] != '\0';
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(&reader->damage, 0, false, "%s is no plain file", reader->path);
        return true;
    }
    reader->size = status.st_size;
    if (!reader->is_open_file && !check_gzip(reader, fd))
        return true;
    if (read_header(reader))
        advance(reader);
    return true;
}

static bool read_row(struct table_reader *reader, void *row, struct arena *texts)
{
    const struct schema *schema = reader->schema;
    for (size_t i = 0; i < reader->width; i++) {
        const char *cell = reader->csv.cells[i];
        if (cell[0] == '\0' || reader->bound[i] == NULL)
            continue;
        if (!cell_read(&reader->csv, reader->bound[i], cell, row, texts, damage_of(reader)))
            return false;
    }
    const size_t key_length = strlen(row_key(schema, row));
    if (schema->key_offset > 0 && (key_length == 0 || key_length >= DEVICE_NAME_MAX))
        return fail_at_line(&reader->lines, damage_of(reader),
                            "the name is empty or too long; the row is left out");
    return true;
}

void table_reader_take(struct table_reader *reader, struct frame *frame)
{
    const int64_t ns = reader->time.ns;
    struct table *table = frame != NULL ? frame_open_table(frame, reader->schema) : NULL;
    /* Two samples can fall into one millisecond, but `total` ends the first. */
    for (bool ended = false; reader->has_rows && reader->time.ns == ns && !ended; advance(reader)) {
        if (table == NULL || table->count > MAX_DEVICES)
            continue;
        if (!read_row(reader, frame_add_row(frame, reader->schema), &frame->texts))
            table->count--;
        ended = reader->schema == &disk_schema && frame_total(frame) != NULL;
    }
    if (table != NULL && !reader->has_rows && reader->cut_off) {
        table->count = 0;
        table->state.collected = table->state.fresh = false;
    }
}

void table_reader_close(struct table_reader *reader)
{
    if (reader->schema != NULL) {
        csv_free(&reader->csv);
        lines_close(&reader->lines);
    }
    reader->schema = NULL;
    reader->has_rows = false;
}
