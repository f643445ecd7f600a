#include "util/worker.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/number.h"

enum { READ_CHUNK = 65536 };

volatile sig_atomic_t worker_cancelled;

static struct {
    pid_t *pids;
    size_t count, capacity;
} released;

static void note_cancel(int signal_number)
{
    (void)signal_number;
    worker_cancelled = 1;
}

/* closefrom came with glibc 2.34, and its system call with Linux 5.9. */
static bool close_from(int first)
{
#ifdef __NR_close_range
    if (syscall(__NR_close_range, first, ~0U, 0) == 0)
        return true;
#endif
    DIR *open_ones = opendir("/proc/self/fd");
    if (open_ones == NULL)
        return false;
    for (const struct dirent *entry; (entry = readdir(open_ones)) != NULL;) {
        uint64_t fd = 0;
        if (parse_u64(entry->d_name, &fd) && (int)fd >= first && (int)fd != dirfd(open_ones))
            (void)close((int)fd); /* it is gone whatever this returns */
    }
    return closedir(open_ones) == 0;
}

static bool keep_only(int channel, int output)
{
    const int null = open("/dev/null", O_RDWR);
    if (output >= 0 && dup2(output, STDOUT_FILENO) < 0)
        return false;
    for (int fd = 0; fd < PARENT_FD; fd++) {
        if (fd == STDOUT_FILENO && output >= 0)
            continue;
        if ((null >= 0 ? dup2(null, fd) : close(fd)) < 0)
            return false;
    }
    if (dup2(channel, PARENT_FD) < 0)
        return false;
    return close_from(PARENT_FD + 1);
}

static bool set_worker_signals(void)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGHUP,  SIGINT,
                                  SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH};
    bool set = sigaction(SIGTERM, &(struct sigaction){.sa_handler = note_cancel}, NULL) == 0;
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        set &= signal(crashes[i], SIG_DFL) != SIG_ERR;
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        set &= signal(ignored[i], SIG_IGN) != SIG_ERR;
    return set;
}

static bool become_worker(const char *name, int channel, int output, pid_t parent)
{
    sigset_t none;
    if (!set_worker_signals() || setsid() < 0 || !keep_only(channel, output) ||
        prctl(PR_SET_NAME, name) != 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) != 0)
        return false;
    worker_cancelled = getppid() != parent;
    return sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

bool worker_start(struct worker *worker, const char *name, worker_main *run, void *argument,
                  struct error *error)
{
    return worker_start_writing(worker, name, run, argument, -1, error);
}

bool worker_start_writing(struct worker *worker, const char *name, worker_main *run, void *argument,
                          int output, struct error *error)
{
    *worker = (struct worker){.fd = -1};
    int ends[2];
    sigset_t all;
    sigset_t before;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, errno, "cannot start %s", name);
    const pid_t parent = getpid();
    /* Until the child has its own handlers, a signal would run the parent's. */
    const bool blocked = sigfillset(&all) == 0 && sigprocmask(SIG_SETMASK, &all, &before) == 0;
    const pid_t pid = blocked ? fork() : -1;
    if (pid == 0) {
        const bool ready = become_worker(name, ends[1], output, parent);
        if (ready)
            run(argument);
        _exit(ready ? 0 : 1);
    }
    const int reason = errno;
    const bool restored = blocked && sigprocmask(SIG_SETMASK, &before, NULL) == 0;
    io_close(&ends[1]);
    if (pid < 0 || !restored) {
        io_close(&ends[0]);
        return fail_errno(error, reason, "cannot start %s", name);
    }
    worker->pid = pid;
    worker->fd = ends[0];
    return true;
}

/* A worker that has ended shows on the reading side, so errors here need no answer. */
static void push_outbox(struct worker *worker)
{
    if (worker->outbox.length == 0)
        return;
    const ssize_t sent =
        send(worker->fd, worker->outbox.bytes, worker->outbox.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0)
        buf_drop_front(&worker->outbox, (size_t)sent);
}

void worker_send(struct worker *worker, const void *head, size_t head_length, const void *body,
                 size_t body_length)
{
    const uint64_t length = head_length + body_length;
    buf_add(&worker->outbox, &length, sizeof length);
    buf_add(&worker->outbox, head, head_length);
    buf_add(&worker->outbox, body, body_length);
    push_outbox(worker);
}

int16_t worker_events(const struct worker *worker)
{
    return worker->outbox.length > 0 ? POLLIN | POLLOUT : POLLIN;
}

bool worker_pump(struct worker *worker)
{
    push_outbox(worker);
    for (;;) {
        const ssize_t got =
            recv(worker->fd, buf_room(&worker->inbox, READ_CHUNK), READ_CHUNK, MSG_DONTWAIT);
        if (got <= 0)
            return got < 0 && (errno == EAGAIN || errno == EINTR);
        worker->inbox.length += (size_t)got;
    }
}

bool worker_receive(struct worker *worker, struct buf *message)
{
    uint64_t length = 0;
    if (worker->inbox.length < sizeof length)
        return false;
    memcpy(&length, worker->inbox.bytes, sizeof length);
    if (worker->inbox.length - sizeof length < length)
        return false;
    message->length = 0;
    buf_add(message, worker->inbox.bytes + sizeof length, length);
    buf_drop_front(&worker->inbox, sizeof length + length);
    return true;
}

bool worker_wait(struct worker *worker, int64_t deadline_ns)
{
    struct pollfd wanted = {worker->fd, worker_events(worker), 0};
    return poll(&wanted, 1, clock_ms_until(deadline_ns)) <= 0 || worker_pump(worker);
}

void worker_cancel(const struct worker *worker)
{
    /* It is not reaped before its release, so the id is still its own and kill cannot fail. */
    if (worker->pid > 0)
        (void)kill(worker->pid, SIGTERM);
}

void worker_release(struct worker *worker)
{
    if (worker->pid > 0) {
        io_close(&worker->fd);
        *ARRAY_PUSH(released.pids, released.count, released.capacity) = worker->pid;
        worker_reap();
    }
    buf_free(&worker->inbox);
    buf_free(&worker->outbox);
    *worker = (struct worker){.fd = -1};
}

void worker_reap(void)
{
    for (size_t i = released.count; i-- > 0;)
        if (waitpid(released.pids[i], NULL, WNOHANG) != 0)
            released.pids[i] = released.pids[--released.count];
}

struct call {
    worker_main *fill;
    void *data;
    size_t size;
};

static void answer_call(void *argument)
{
    const struct call *call = argument;
    call->fill(call->data);
    (void)parent_send(call->data, call->size); /* a parent that gave up needs no answer */
}

enum awaited worker_await(struct worker *worker, struct buf *message, int64_t deadline_ns)
{
    while (clock_now_ns() < deadline_ns) {
        const bool alive = worker_wait(worker, deadline_ns);
        if (worker_receive(worker, message))
            return AWAITED_MESSAGE;
        if (!alive)
            return AWAITED_END;
    }
    return AWAITED_TOO_LONG;
}

bool worker_call(worker_main *fill, void *data, size_t size, int64_t patience_ns)
{
    struct call call = {fill, data, size};
    struct worker worker;
    struct error ignored;
    if (!worker_start(&worker, "dmon-ask", answer_call, &call, &ignored))
        return false;
    struct buf answer = {0};
    const enum awaited outcome = worker_await(&worker, &answer, clock_now_ns() + patience_ns);
    const bool answered = outcome == AWAITED_MESSAGE && answer.length == size;
    if (answered)
        memcpy(data, buf_text(&answer), size);
    buf_free(&answer);
    worker_release(&worker);
    return answered;
}

void *worker_shared_new(size_t size)
{
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return shared == MAP_FAILED ? NULL : shared;
}

void worker_shared_free(void *shared, size_t size)
{
    if (shared != NULL)
        (void)munmap(shared, size); /* fails only for an address that was never mapped */
}

static bool read_exactly(void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t got = read(PARENT_FD, (char *)bytes + done, length - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

bool parent_receive(struct buf *message)
{
    uint64_t length = 0;
    message->length = 0;
    if (!read_exactly(&length, sizeof length) || !read_exactly(buf_room(message, length), length))
        return false;
    message->length = length;
    return true;
}

bool parent_send(const void *bytes, size_t length)
{
    /* In one write, or the parent would wake twice. */
    struct buf whole = {0};
    buf_add(&whole, &(uint64_t){length}, sizeof(uint64_t));
    buf_add(&whole, bytes, length);
    const bool sent = io_write_all(PARENT_FD, whole.bytes, whole.length);
    buf_free(&whole);
    return sent;
}
