#include "util/io.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "util/number.h"
#include "util/text.h"

bool io_read_all(int fd, struct buf *out)
{
    enum { CHUNK = 8192 };
    out->length = 0;
    for (;;) {
        const ssize_t got = pread(fd, buf_room(out, CHUNK), CHUNK, (off_t)out->length);
        if (got > 0)
            out->length += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got == 0;
    }
}

bool io_read_file(int directory, const char *path, struct buf *out)
{
    out->length = 0;
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    const bool read = fd >= 0 && io_read_all(fd, out);
    io_close(&fd);
    return read;
}

bool io_read_line(int directory, const char *path, char *out, size_t size)
{
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    const ssize_t got = fd >= 0 ? read(fd, out, size - 1) : -1;
    io_close(&fd);
    out[MAX(got, 0)] = '\0';
    text_copy(out, size, text_trim(out));
    return got >= 0;
}

double io_read_number(int directory, const char *path)
{
    char text[32];
    uint64_t value = 0;
    io_read_line(directory, path, text, sizeof text);
    return parse_u64(text, &value) ? (double)value : UNKNOWN;
}

bool io_read_link(int directory, const char *path, char *out, size_t size)
{
    const ssize_t length = readlinkat(directory, path, out, size - 1);
    out[MAX(length, 0)] = '\0';
    return length >= 0;
}

bool io_exists(int directory, const char *path)
{
    return faccessat(directory, path, F_OK, 0) == 0;
}

DIR *io_open_directory(int directory, const char *path)
{
    int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;
    if (listing == NULL)
        io_close(&fd);
    return listing;
}

const struct dirent *io_next_entry(DIR *listing)
{
    const struct dirent *entry = NULL;
    do
        entry = listing != NULL ? readdir(listing) : NULL;
    while (entry != NULL && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")));
    return entry;
}

void io_close_directory(DIR *listing)
{
    if (listing != NULL)
        (void)closedir(listing);
}

bool io_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t put = write(fd, (const char *)bytes + done, length - done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void io_close(int *fd)
{
    const int saved = errno;
    if (*fd >= 0)
        (void)close(*fd);
    *fd = -1;
    errno = saved;
}
