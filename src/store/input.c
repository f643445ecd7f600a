#include "store/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/io.h"
#include "util/memory.h"
#include "util/text.h"

enum { CHUNK = 65536, SIGNATURE_BYTES = 4, GZIP_WINDOW = 16 + MAX_WBITS, REPLACEMENT = 0xfffd };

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
    for (size_t before = SIZE_MAX;
         out->length != before && out->length - start < SIGNATURE_BYTES;) {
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
        if (input->packed.length == 0 && !read_raw(input, &input->packed, error))
            return false;
        stream->next_in = (Bytef *)input->packed.bytes;
        stream->avail_in = (uInt)input->packed.length;
        stream->next_out = (Bytef *)buf_room(out, CHUNK);
        stream->avail_out = CHUNK;
        const int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_BUF_ERROR)
            return true; /* the end; mid_member says whether it came too soon */
        /* Another member may follow the end of this one. */
        const int readiness = status == Z_STREAM_END ? inflateReset(stream) : status;
        if (readiness != Z_OK)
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

/* Fails for an archive or a compression that dmon does not read, and says what to do instead. */
static bool check_not_packed(const struct input *input, const char *start, size_t length,
                             struct error *error)
{
#define MAGIC(text) (text), sizeof(text) - 1
    static const struct {
        size_t at;
        const char *magic;
        size_t length;
        const char *what, *remedy;
    } packings[] = {
        {0, MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd", "pipe it in with zstdcat, as -"},
        {0, MAGIC("\3757zXZ"), "compressed with xz", "pipe it in with xzcat, as -"},
        {0, MAGIC("\x5d\0\0"), "compressed with lzma", "pipe it in with xzcat, as -"},
        {4, MAGIC("1AY&SY"), "compressed with bzip2", "pipe it in with bzcat, as -"},
        {0, MAGIC("\x04\x22\x4d\x18"), "compressed with lz4", "pipe it in with lz4cat, as -"},
        {0, MAGIC("LZIP\x01"), "compressed with lzip", "pipe it in with 'lzip -dc', as -"},
        {0, MAGIC("\x1f\x9d"), "packed with compress", "pipe it in with zcat, as -"},
        {0, MAGIC("\x1f\x8b"), "compressed with gzip twice", "pipe it in with zcat, as -"},
        {0, MAGIC("7z\xbc\xaf"), "a 7-Zip archive", "unpack it first"},
        {0, MAGIC("Rar!\x1a"), "a RAR archive", "unpack it first"},
        {257, MAGIC("ustar"), "a tar archive", "unpack it first"},
        {0, MAGIC("PK\x03\x04"), "a zip archive or a workbook (xlsx, ods)",
         "unpack it, or save it as CSV"},
        {0, MAGIC("\xd0\xcf\x11\xe0"), "an Excel workbook", "save it as CSV"},
        {0, MAGIC("PAR1"), "packed as Parquet", "save it as CSV"},
    };
#undef MAGIC
    for (size_t i = 0; i < COUNT_OF(packings); i++)
        if (length >= packings[i].at + packings[i].length &&
            memcmp(start + packings[i].at, packings[i].magic, packings[i].length) == 0)
            return fail(error, "%s is %s, and dmon reads only text, gzipped or not; %s",
                        input->name, packings[i].what, packings[i].remedy);
    return true;
}

static uint32_t unit_at(const struct input *input, size_t at)
{
    const uint32_t first = (uint8_t)input->wide.bytes[at];
    const uint32_t second = (uint8_t)input->wide.bytes[at + 1];
    return input->encoding == ENCODING_UTF16_LE ? second << 8 | first : first << 8 | second;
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
        if (input->encoding == ENCODING_UNSEEN) {
            if (!check_not_packed(input, out->bytes + before, got, error)) {
                input->is_packed_otherwise = true;
                return false;
            }
            input->encoding = encoding_of(out->bytes + before, got);
        }
        if (input->encoding == ENCODING_UTF8 || got == 0)
            return true;
        buf_add(&input->wide, out->bytes + before, got);
        out->length = before;
        narrow(input, out);
        if (out->length > before)
            return true;
    }
}

bool input_is_ready(const struct input *input)
{
    return input->packed.length > 0 || poll(&(struct pollfd){input->fd, POLLIN, 0}, 1, 0) > 0;
}

int input_open_plain(const char *path)
{
    struct input input;
    struct stat status;
    struct error ignored;
    char start[SIGNATURE_BYTES];
    /* Looked at before it is opened, since a FIFO's writer would go when it is closed again. */
    const int found = text_equal(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status);
    if (found != 0 || !S_ISREG(status.st_mode) || !input_open(&input, path, &ignored))
        return -1;
    const ssize_t got = pread(input.fd, start, sizeof start, 0);
    if (got < 0 || is_gzip(start, (size_t)got) || encoding_of(start, (size_t)got) != ENCODING_UTF8)
        io_close(&input.fd);
    return input.fd;
}
