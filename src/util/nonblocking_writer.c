#include "util/nonblocking_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* O_NONBLOCK on the inherited descriptor would change it for the shell too, so open it anew. */
static int reopen(int fd)
{
    const int flags = O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    char path[32];
    text_format(path, sizeof path, "/proc/self/fd/%d", fd);
    const int own = open(path, flags);
    /* After su, the terminal belongs to someone else and opens only by this name. */
    if (own < 0 && tcgetsid(fd) >= 0)
        return open("/dev/tty", flags);
    return own;
}

bool nonblocking_writer_open(struct nonblocking_writer *writer, int fd)
{
    *writer = (struct nonblocking_writer){.fd = -1};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    const bool has_reader = S_ISFIFO(status.st_mode) || isatty(fd);
    if (has_reader)
        writer->fd = reopen(fd);
    if (writer->fd < 0) {
        writer->fd = fcntl(fd, F_DUPFD_CLOEXEC, 3);
        const bool waits = (fcntl(fd, F_GETFL) & O_NONBLOCK) == 0;
        writer->may_block = waits && (has_reader || S_ISSOCK(status.st_mode));
    }
    return writer->fd >= 0;
}

bool nonblocking_writer_push(struct nonblocking_writer *writer)
{
    size_t done = 0;
    ssize_t put = 0;
    while (done < writer->pending.length && put >= 0) {
        size_t length = writer->pending.length - done;
        if (writer->may_block) {
            if (poll(&(struct pollfd){writer->fd, POLLOUT, 0}, 1, 0) <= 0)
                break;
            length = MIN(length, PIPE_BUF);
        }
        put = write(writer->fd, writer->pending.bytes + done, length);
        done += (size_t)MAX(put, 0);
    }
    buf_drop_front(&writer->pending, done);
    return put >= 0 || errno == EAGAIN || errno == EINTR;
}

bool nonblocking_writer_drain(struct nonblocking_writer *writer, int64_t deadline_ns)
{
    while (nonblocking_writer_push(writer))
        if (writer->pending.length == 0 ||
            poll(&(struct pollfd){writer->fd, POLLOUT, 0}, 1, clock_ms_until(deadline_ns)) <= 0)
            return true;
    return false;
}

void nonblocking_writer_close(struct nonblocking_writer *writer)
{
    io_close(&writer->fd);
    buf_free(&writer->pending);
}
