#include "store/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "store/csv_reader.h"
#include "store/recording/reader.h"
#include "util/text.h"

/* A paste may come after a long mail, or after sar's other tables. The log comes last, since it
 * takes a line apart to look at it. */
static const struct source_kind *const kinds[] = {&source_kind_paste, &source_kind_capture,
                                                  &source_kind_log};
enum { MOST_LINES_BEFORE_PASTE = 20000 };

/* A time, a separator, and a number. */
bool source_looks_like_a_row(const char *line)
{
    char cell[64];
    struct timestamp time;
    enum date_order order = ORDER_DAY_FIRST;
    const size_t length = strcspn(line, ",;\t");
    if (line[length] == '\0' || !is_digit(line[length + 1]))
        return false;
    text_format(cell, sizeof cell, "%.*s", (int)length, line);
    return strchr(cell, ':') != NULL && date_parse(cell, &order, &time) != DATE_INVALID;
}

static bool recognise(struct source *source, struct error *error)
{
    size_t tried = 0;
    error->text[0] = '\0';
    while (tried < MOST_LINES_BEFORE_PASTE) {
        const enum next next = lines_next(&source->lines, error);
        if (next == NEXT_FAILED)
            return false;
        if (next == NEXT_END)
            break;
        tried += !line_is_blank(source->lines.text);
        for (size_t i = 0; i < (tried <= MAX_TITLE_LINES ? COUNT_OF(kinds) : 1); i++)
            if (kinds[i]->recognise(source, error)) {
                source->kind = kinds[i];
                return error->text[0] == '\0';
            }
        if (source_looks_like_a_row(source->lines.text))
            return fail_at_line(&source->lines, error,
                                "neither a log nor a capture: rows come before any header, as "
                                "after sort or tail; put the header first");
    }
    if (tried == 0)
        return fail(error, "%s is empty", source->lines.input.name);
    return fail(error,
                "%s:1: neither a log (no header with the columns time and device), nor a capture "
                "(no line 'TS SECONDS'), nor a table of iostat, sar -d or gstat with its header; "
                "see dmon-log(5)",
                source->lines.input.name);
}

bool source_is_folder(const char *path)
{
    struct stat status;
    return !text_equal(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

void source_add_warnings(const struct source *source, struct buf *out)
{
    buf_add(out, source->warnings.bytes, source->warnings.length);
}

static enum next next_recorded(struct source *source, struct error *error)
{
    (void)error; /* damage is only warned of */
    return recording_reader_next(source->reader, &source->frame) ? NEXT_FOUND : NEXT_END;
}

static void seek_recorded(struct source *source, int64_t ns)
{
    recording_reader_seek(source->reader, ns);
}

static void close_recorded(struct source *source)
{
    recording_reader_close(source->reader);
}

const struct source_kind source_kind_recording = {
    .next = next_recorded, .close = close_recorded, .seek_time = seek_recorded};

bool recording_source_span(struct source *source, struct timestamp *begins, struct timestamp *ends)
{
    return recording_reader_span(source->reader, begins, ends);
}

bool source_open(struct source *source, const char *path, struct source_options options,
                 struct error *error)
{
    *source = (struct source){.options = options, .lines.warnings = &source->warnings};
    if (options.tables == NULL || !source_is_folder(path))
        return input_open(&source->lines.input, path, error) && recognise(source, error);
    input_adopt(&source->lines.input, -1, path);
    source->reader = recording_reader_open(path, &source->options, &source->warnings, error);
    source->kind = source->reader != NULL ? &source_kind_recording : NULL;
    return source->reader != NULL;
}

bool source_open_seekable(struct source *source, int fd, const char *name,
                          struct source_options options, struct error *error)
{
    *source = (struct source){.options = options,
                              .lines = {.warnings = &source->warnings, .seeks = true}};
    input_adopt(&source->lines.input, fcntl(fd, F_DUPFD_CLOEXEC, 3), name);
    if (source->lines.input.fd < 0)
        return fail_errno(error, errno, "cannot open %s", name);
    return recognise(source, error);
}

/* Time goes back once where logs were joined or the clock was set. In a file that was sorted by
 * something else it does so again and again, or between the pieces of samples. */
static bool check_order(struct source *source, struct error *error)
{
    const struct frame *frame = &source->frame;
    const bool whole = disk_count(frame) > 1 && frame_total(frame) != NULL;
    const bool goes_back = frame->time.ns < source->previous.ns;
    const bool in_pieces = goes_back && !whole && !source->previous.whole &&
                           frame_find(frame, source->previous.first_device) == NULL;
    if (in_pieces || (goes_back && source->previous.went_back))
        return fail_at_line(
            &source->lines, error,
            "the rows are not in the order of time; sort them by time, from early to late");
    source->previous.ns = frame->time.ns;
    source->previous.whole = whole;
    source->previous.went_back = goes_back;
    text_copy(source->previous.first_device, DEVICE_NAME_MAX, disk_at(frame, 0)->device);
    return true;
}

enum next source_next(struct source *source, struct error *error)
{
    const enum next next = source->kind->next(source, error);
    if (next == NEXT_FOUND && source->kind != &source_kind_recording) {
        lines_note_useful(&source->lines);
        return check_order(source, error) ? NEXT_FOUND : NEXT_FAILED;
    }
    if (next == NEXT_END && source->lines.input.cut_off)
        lines_warn(&source->lines, "the gzip file is cut off; read up to there");
    return next;
}

struct source_position source_tell(const struct source *source)
{
    return source->kind->tell(source);
}

bool source_seek(struct source *source, struct source_position position, struct error *error)
{
    source->previous.ns = 0;
    return source->kind->seek(source, position, error);
}

void source_close(struct source *source)
{
    if (source->kind != NULL)
        source->kind->close(source);
    free(source->paste);
    frame_free(&source->frame);
    buf_free(&source->warnings);
    lines_close(&source->lines);
}
