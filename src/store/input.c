#include "store/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/charset.h"
#include "util/io.h"
#include "util/text.h"

/* zlib waits until its buffer is full, so on a pipe that is smaller than one sample. */
enum { CHUNK = 65536, PIPE_CHUNK = 512 };

void input_adopt(struct input *input, int fd, const char *name)
{
    *input = (struct input){.fd = fd, .name = name};
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    const bool is_stdin = text_equal(path, "-");
    const int fd =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, O_RDONLY | O_CLOEXEC);
    input_adopt(input, fd, is_stdin ? "stdin" : path);
    return fd >= 0 || fail_errno(error, errno, "cannot open %s", input->name);
}

void input_close(struct input *input)
{
    if (input->gzip != NULL)
        (void)gzclose(input->gzip); /* it would only repeat what a read has said */
    if (input->decoder != NULL)
        (void)iconv_close(input->decoder);
    input->gzip = NULL;
    input->decoder = NULL;
    buf_free(&input->wide);
    io_close(&input->fd);
}

static bool read_bytes(struct input *input, struct buf *out, uint32_t most, struct error *error)
{
    char *room = buf_room(out, most);
    int status = Z_OK;
    const ssize_t got =
        input->gzip != NULL ? gzread(input->gzip, room, most) : read(input->fd, room, most);
    if (input->gzip != NULL)
        (void)gzerror(input->gzip, &status);
    if (got < 0 && (input->gzip == NULL || status == Z_ERRNO))
        return fail_errno(error, errno, "cannot read %s", input->name);
    if (status != Z_OK && status != Z_BUF_ERROR)
        return fail(error, "cannot unpack %s: it is damaged", input->name);
    input->cut_off = status == Z_BUF_ERROR;
    out->length += (size_t)got;
    /* zlib stops without a word where the gzipped part ends. */
    if (got == 0 && input->gzip != NULL && read(input->fd, room, 1) > 0)
        return fail(error, "%s goes on unpacked after its gzipped part; name the two files apart",
                    input->name);
    return true;
}

static bool decode(struct input *input, struct buf *out, struct error *error)
{
    char *from = input->wide.bytes;
    size_t left = input->wide.length;
    size_t room = 2 * left;
    char *to = buf_room(out, room);
    if (iconv(input->decoder, &from, &left, &to, &room) == (size_t)-1 && errno != EINVAL)
        return fail_errno(error, errno, "cannot read %s as UTF-16", input->name);
    out->length = (size_t)(to - out->bytes);
    buf_drop_front(&input->wide, input->wide.length - left); /* half a character may be left */
    return true;
}

/* By the first line. Zeros may come before it, where logrotate has emptied a log under its writer.
 */
static bool check_text(struct input *input, const char *bytes, size_t length, struct error *error)
{
    size_t at = 0;
    while (at < length && bytes[at] == '\0')
        at++;
    while (at < length && (uint8_t)bytes[at] >= '\a' && bytes[at] != '\n')
        at++;
    input->is_binary = at < length && bytes[at] != '\n';
    if (input->is_binary && text_after(bytes, "\x96\xd5") != NULL)
        return fail(error,
                    "%s is sysstat's binary file; convert it: sadf -d %s -- -d -p | dmon report -",
                    input->name, input->name);
    return !input->is_binary ||
           fail(error,
                "%s is not text; dmon reads UTF-8, or UTF-16 with a byte order mark, gzipped or "
                "not, so unpack it or save it as CSV",
                input->name);
}

static bool start(struct input *input, struct buf *out, struct error *error)
{
    const size_t before = out->length;
    const uint32_t first_bytes = lseek(input->fd, 0, SEEK_CUR) < 0 ? PIPE_CHUNK : CHUNK;
    int copy = fcntl(input->fd, F_DUPFD_CLOEXEC, 3);
    input->started = true;
    input->gzip = copy >= 0 ? gzdopen(copy, "rb") : NULL;
    if (input->gzip == NULL) {
        io_close(&copy);
        return fail_errno(error, errno, "cannot read %s", input->name);
    }
    (void)gzbuffer(input->gzip, first_bytes); /* it fails only after a read */
    if (!read_bytes(input, out, first_bytes, error))
        return false;
    /* zlib has handed over all that it read. The rest of a plain file is taken as it comes. */
    if (gzdirect(input->gzip)) {
        (void)gzclose(input->gzip);
        input->gzip = NULL;
    }
    const char *first = buf_text(out) + before;
    if (text_after(first, "\xff\xfe") != NULL || text_after(first, "\xfe\xff") != NULL) {
        input->decoder = charset_open_utf16();
        if (input->decoder == NULL)
            return fail_errno(error, errno, "cannot convert %s from UTF-16", input->name);
        buf_add(&input->wide, first, out->length - before);
        out->length = before;
        if (!decode(input, out, error))
            return false;
    }
    return check_text(input, buf_text(out) + before, out->length - before, error);
}

bool input_read(struct input *input, struct buf *out, struct error *error)
{
    if (!input->started)
        return start(input, out, error);
    if (input->decoder == NULL)
        return read_bytes(input, out, CHUNK, error);
    for (const size_t before = out->length; out->length == before;) {
        const size_t undecoded = input->wide.length;
        if (!read_bytes(input, &input->wide, CHUNK, error))
            return false;
        if (input->wide.length == undecoded)
            break;
        if (!decode(input, out, error))
            return false;
    }
    return true;
}

bool input_is_ready(const struct input *input)
{
    return poll(&(struct pollfd){input->fd, POLLIN, 0}, 1, 0) > 0;
}

int input_open_plain(const char *path)
{
    struct input input;
    struct stat status;
    struct error ignored;
    struct buf first = {0};
    /* Looked at before it is opened, since a FIFO's writer would go when it is closed again. */
    const int found = text_equal(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status);
    if (found != 0 || !S_ISREG(status.st_mode) || !input_open(&input, path, &ignored))
        return -1;
    const bool is_plain =
        start(&input, &first, &ignored) && input.gzip == NULL && input.decoder == NULL;
    const bool rewound = lseek(input.fd, 0, SEEK_SET) == 0;
    const int fd = is_plain && rewound ? fcntl(input.fd, F_DUPFD_CLOEXEC, 3) : -1;
    buf_free(&first);
    input_close(&input);
    return fd;
}
