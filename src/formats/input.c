#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/io.h"
#include "util/memory.h"
#include "util/text.h"

enum { CHUNK = 65536, TELLING_BYTES = 4, GZIP_WINDOW = 16 + MAX_WBITS, REPLACEMENT = 0xfffd };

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
    if (input->inflater != NULL)
        inflateEnd(input->inflater);
    free(input->inflater);
    input->inflater = NULL;
    buf_free(&input->packed);
    buf_free(&input->wide);
    io_close(&input->fd);
}

static bool read_raw(const struct input *input, struct buf *out, struct error *error)
{
    const ssize_t got = read(input->fd, buf_room(out, CHUNK), CHUNK);
    if (got < 0)
        return fail_errno(error, errno, "cannot read %s", input->name);
    out->length += (size_t)got;
    return true;
}

/* A pipe may give fewer bytes at first than it takes to tell the encoding. */
static bool read_start(const struct input *input, struct buf *out, struct error *error)
{
    const size_t start = out->length;
    for (size_t before = SIZE_MAX; out->length != before && out->length - start < TELLING_BYTES;) {
        before = out->length;
        if (!read_raw(input, out, error))
            return false;
    }
    return true;
}

static bool read_inflated(struct input *input, struct buf *out, struct error *error)
{
    z_stream *stream = input->inflater;
    for (const size_t before = out->length; out->length == before;) {
        const bool starved = input->packed.length == 0;
        if (starved && !read_raw(input, &input->packed, error))
            return false;
        stream->next_in = (Bytef *)input->packed.bytes;
        stream->avail_in = (uInt)input->packed.length;
        stream->next_out = (Bytef *)buf_room(out, CHUNK);
        stream->avail_out = CHUNK;
        const int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_BUF_ERROR)
            return true; /* the end; mid_member says whether it came too soon */
        if (status != Z_OK && (status != Z_STREAM_END || inflateReset(stream) != Z_OK))
            return fail(error, "cannot unpack %s: %s", input->name,
                        text_or(stream->msg, "damaged"));
        input->mid_member = status == Z_OK;
        out->length += CHUNK - stream->avail_out;
        buf_drop_front(&input->packed, input->packed.length - stream->avail_in);
    }
    return true;
}

static bool is_gzip(const char *bytes, size_t length)
{
    return length >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

static bool read_unpacked(struct input *input, struct buf *out, struct error *error)
{
    if (input->inflater != NULL)
        return read_inflated(input, out, error);
    if (input->started)
        return read_raw(input, out, error);
    const size_t before = out->length;
    input->started = true;
    if (!read_start(input, out, error))
        return false;
    if (!is_gzip(out->bytes + before, out->length - before))
        return true;
    buf_add(&input->packed, out->bytes + before, out->length - before);
    out->length = before;
    input->inflater = memory_new(1, sizeof *input->inflater);
    if (inflateInit2(input->inflater, GZIP_WINDOW) != Z_OK)
        return fail(error, "cannot unpack %s: zlib does not start", input->name);
    return read_inflated(input, out, error);
}

/* By its byte order mark, or by the zero bytes of its first characters. */
static int encoding_of(const char *b, size_t length)
{
    if (length >= 4 && (memcmp(b, "\xff\xfe", 2) == 0 || (b[0] && !b[1] && b[2] && !b[3])))
        return ENCODING_UTF16_LE;
    if (length >= 4 && (memcmp(b, "\xfe\xff", 2) == 0 || (!b[0] && b[1] && !b[2] && b[3])))
        return ENCODING_UTF16_BE;
    return ENCODING_UTF8;
}

static uint32_t unit_at(const struct input *input, size_t at)
{
    const size_t high = input->encoding == ENCODING_UTF16_LE;
    return (uint32_t)(uint8_t)input->wide.bytes[at + high] << 8 |
           (uint8_t)input->wide.bytes[at + !high];
}

static void narrow(struct input *input, struct buf *out)
{
    size_t at = 0;
    for (; at + 2 <= input->wide.length; at += 2) {
        uint32_t code = unit_at(input, at);
        if ((code & 0xfc00) == 0xd800 && at + 4 > input->wide.length)
            break;
        if ((code & 0xfc00) == 0xd800 && (unit_at(input, at + 2) & 0xfc00) == 0xdc00) {
            at += 2;
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit_at(input, at) & 0x3ff));
        }
        utf8_encode(out, code >= 0xd800 && code <= 0xdfff ? REPLACEMENT : code);
    }
    buf_drop_front(&input->wide, at);
}

bool input_read(struct input *input, struct buf *out, struct error *error)
{
    for (const size_t before = out->length;;) {
        if (!read_unpacked(input, out, error))
            return false;
        const size_t got = out->length - before;
        if (input->encoding == ENCODING_UNSEEN)
            input->encoding = encoding_of(out->bytes + before, got);
        if (input->encoding == ENCODING_UTF8 || got == 0)
            return true;
        buf_add(&input->wide, out->bytes + before, got);
        out->length = before;
        narrow(input, out);
        if (out->length > before)
            return true;
    }
}

static int decoded_copy(struct input *input, struct error *error)
{
    int copy =
        open(text_or(getenv("TMPDIR"), "/tmp"), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (copy < 0)
        copy = memfd_create("dmon", MFD_CLOEXEC);
    struct buf chunk = {0};
    bool copied = true;
    do {
        chunk.length = 0;
        copied =
            input_read(input, &chunk, error) &&
            ((copy >= 0 && io_write_all(copy, chunk.bytes, chunk.length)) ||
             fail_errno(error, errno, "cannot keep a decoded copy of %s in TMPDIR", input->name));
    } while (copied && chunk.length > 0);
    buf_free(&chunk);
    if (!copied)
        io_close(&copy);
    return copy;
}

int input_open_seekable(const char *path, struct error *error)
{
    struct input input;
    struct stat status;
    char start[TELLING_BYTES];
    if (!input_open(&input, path, error))
        return -1;
    const bool regular = fstat(input.fd, &status) == 0 && S_ISREG(status.st_mode);
    const ssize_t got = regular ? pread(input.fd, start, sizeof start, 0) : -1;
    if (got >= 0 && !is_gzip(start, (size_t)got) &&
        encoding_of(start, (size_t)got) == ENCODING_UTF8)
        return input.fd;
    const int copy = decoded_copy(&input, error);
    input_close(&input);
    return copy;
}
