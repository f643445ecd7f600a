#include "formats/overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "formats/sheet.h"
#include "util/io.h"
#include "util/text.h"

/* Takes over the descriptor. */
static bool holds_records(int fd, const char *path)
{
    struct lines lines = {0};
    struct sheet sheet = {.lines = &lines};
    struct error unreadable;
    input_adopt(&lines.input, fd, path);
    const bool holds =
        lines_next(&lines, &unreadable) == NEXT_FOUND &&
        (text_after(lines.text, "TS ") != NULL || sheet_take_header(&sheet, "time", "device"));
    sheet_free(&sheet);
    lines_close(&lines);
    return holds;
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
    if (holds_records(fd, path))
        return fail(
            error,
            "will not replace %s: it is a log, a capture or a probe's CSV; choose another file",
            path);
    return true;
}
