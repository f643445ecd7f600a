#include "output/stdout_relay.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/signals.h"
#include "util/worker.h"

#define ENDING_PATIENCE_NS (200 * NS_PER_MS)
#define LOOK_EVERY_NS (50 * NS_PER_MS)

struct relay {
    struct worker worker;
    _Atomic int *failure; /* errno; shared with the worker */
    bool carries_stderr;
};

static struct relay out, err;

/* It goes on to the end of its input even when cancelled, so what was printed gets there. */
static void copy_to_file(void *argument)
{
    static char bytes[65536];
    const struct relay *relay = argument;
    for (;;) {
        const ssize_t got = read(PARENT_FD, bytes, sizeof bytes);
        if (got == 0 || (got < 0 && errno != EINTR))
            return;
        if (got > 0 && !io_write_all(STDOUT_FILENO, bytes, (size_t)got)) {
            *relay->failure = errno;
            return;
        }
    }
}

static void release(struct relay *relay)
{
    worker_release(&relay->worker);
    worker_shared_free(relay->failure, sizeof *relay->failure);
    relay->failure = NULL;
}

static bool take_over(struct relay *relay, int fd)
{
    struct error ignored;
    relay->failure = worker_shared_new(sizeof *relay->failure);
    const bool started =
        relay->failure != NULL &&
        worker_start_writing(&relay->worker, "dmon-print", copy_to_file, relay, fd, &ignored);
    const bool ready = started && fcntl(relay->worker.fd, F_SETFL, O_NONBLOCK) == 0;
    if (ready && dup2(relay->worker.fd, fd) == fd)
        return true;
    release(relay);
    return false;
}

static bool is_on_disk(int fd, struct stat *status)
{
    return fstat(fd, status) == 0 && (S_ISREG(status->st_mode) || S_ISBLK(status->st_mode));
}

void relay_begin(void)
{
    struct stat out_file;
    struct stat err_file;
    const bool relays_out = is_on_disk(STDOUT_FILENO, &out_file) && take_over(&out, STDOUT_FILENO);
    if (!is_on_disk(STDERR_FILENO, &err_file))
        return;
    if (!relays_out || out_file.st_dev != err_file.st_dev || out_file.st_ino != err_file.st_ino)
        take_over(&err, STDERR_FILENO);
    else if (dup2(STDOUT_FILENO, STDERR_FILENO) == STDERR_FILENO)
        out.carries_stderr = true;
}

/* False if it gave up. The worker ends when it has written all. */
static bool await_end(struct relay *relay)
{
    int64_t deadline_ns = INT64_MAX;
    if (relay->worker.pid == 0 || shutdown(relay->worker.fd, SHUT_WR) != 0)
        return true;
    while (worker_wait(&relay->worker, clock_now_ns() + LOOK_EVERY_NS)) {
        if (signals_ending())
            deadline_ns = MIN(deadline_ns, clock_now_ns() + ENDING_PATIENCE_NS);
        if (clock_now_ns() >= deadline_ns)
            return false;
    }
    return true;
}

bool stdout_failed(int reason, struct error *error)
{
    error_set(error, reason, false, "cannot write to stdout");
    error->silent = reason == EPIPE || reason == ECONNRESET;
    return false;
}

bool relay_finish_stdout(struct error *error)
{
    if (out.worker.pid == 0 || out.carries_stderr)
        return true;
    const bool ended = await_end(&out);
    const int failure = *out.failure;
    release(&out);
    if (failure != 0)
        return fail_errno(error, failure, "cannot write to stdout");
    return ended ||
           fail(error, "the disk of stdout does not answer, so its end is not written yet");
}

bool relay_end(void)
{
    struct relay *last = out.carries_stderr ? &out : &err;
    const bool ended = await_end(last);
    const bool whole = !out.carries_stderr || (ended && *out.failure == 0);
    release(last);
    return whole;
}
