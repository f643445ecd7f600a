#include "store/overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "store/csv_reader.h"
#include "store/source.h"
#include "util/io.h"
#include "util/text.h"

/* What the file is, if it must be kept; or NULL. Takes over the descriptor. */
static const char *kind_to_keep(int fd, const char *path)
{
    struct lines lines = {0};
    struct csv_reader csv = {.lines = &lines};
    struct error unreadable;
    const char *kind = NULL;
    input_adopt(&lines.input, fd, path);
    if (lines_next(&lines, &unreadable) != NEXT_FOUND)
        kind = lines.input.is_binary ? "not text, and may hold a log" : NULL;
    else if (text_after(lines.text, "TS ") != NULL || source_looks_like_a_row(lines.text) ||
             csv_take_header(&csv, "time", "device"))
        kind = "a log, a capture or a probe's CSV";
    csv_free(&csv);
    lines_close(&lines);
    return kind;
}

bool overwrite_check(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return true;
    /* A log that has just been begun is still empty, but its writer holds a lock. */
    if (flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        io_close(&fd);
        return fail(error,
                    "will not replace %s: it is locked, as a log that is being written is; choose "
                    "another file",
                    path);
    }
    const char *kind = kind_to_keep(fd, path);
    return kind == NULL ||
           fail(error, "will not replace %s: it is %s; choose another file", path, kind);
}
