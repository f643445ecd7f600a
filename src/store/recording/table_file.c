#include "store/recording/table_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "util/text.h"

/* A segment is closed at 8 MiB, and its last sample may add some tens. */
enum { MOST_FILE_MIB = 64 };

/* Upkeep may compress it at any moment, and the forms are in an order that cannot miss it. */
static int open_some_form(struct table_file *file, const struct listed_folder *folder)
{
    for (enum file_form form = FORM_OPEN; form <= FORM_UNZIPPED; form++) {
        const struct file_name name =
            segment_file_name(file->rows.schema, file->rows.segment_ns, form);
        text_format(file->path, sizeof file->path, "%s/%s", folder->path, name.text);
        file->is_open_file = form == FORM_OPEN;
        const int fd = openat(folder->directory, name.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 || errno != ENOENT)
            return fd;
    }
    return -1;
}

static bool read_header(struct table_file *file, struct error *error)
{
    struct lines *lines = &file->lines;
    struct stat status;
    bool is_torn = false;
    if (lines->input.fd < 0)
        return fail_errno(error, errno, "cannot open %s", file->path);
    if (fstat(lines->input.fd, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, "%s is no plain file", file->path);
    /* gzip's checksum comes last, and until then a flipped bit gives figures that look right. One
     * that is only cut off is right up to there. */
    if (lines->warnings != NULL && !lines_load(lines, MOST_FILE_MIB, &is_torn, error))
        return false;
    file->cut_off = is_torn && !file->is_open_file;
    if (file->cut_off) {
        error_set(error, 0, false, "%s is cut off, and was read up to there", file->path);
        warnings_add(lines->warnings, error->text);
    }
    const enum next next = lines_next(lines, error);
    file->is_readable = next == NEXT_FOUND && table_reader_take_header(&file->rows);
    return file->is_readable || (next == NEXT_END && file->is_open_file) ||
           fail(error, "%s has no header", file->path);
}

static void give_up(struct table_file *file, struct error *why)
{
    file->is_readable = false;
    error_hint(why, "its rows are left out");
    warnings_add(file->lines.warnings, why->text);
}

bool table_file_open(struct table_file *file, const struct listed_folder *folder, size_t segment,
                     const struct schema *schema, struct buf *warnings)
{
    struct error error;
    *file = (struct table_file){.lines.warnings = warnings,
                                .rows = {.schema = schema,
                                         .csv.lines = &file->lines,
                                         .segment_ns = folder->segments.all[segment].start_ns}};
    input_adopt(&file->lines.input, open_some_form(file, folder), file->path);
    if (file->lines.input.fd < 0 && errno == ENOENT)
        return false;
    if (!read_header(file, &error))
        give_up(file, &error);
    return true;
}

bool table_file_has_row(struct table_file *file)
{
    if (!file->is_readable)
        return false;
    const enum next next = table_reader_peek(&file->rows);
    if (next == NEXT_FAILED)
        give_up(file, &file->rows.failure);
    file->is_readable = next == NEXT_FOUND;
    return file->is_readable;
}

void table_file_close(struct table_file *file)
{
    if (file->rows.schema != NULL) {
        csv_free(&file->rows.csv);
        lines_close(&file->lines);
    }
    file->rows.schema = NULL;
    file->is_readable = file->is_open_file = false;
}
