#include "collect/process/threads.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "collect/process/waiting.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/number.h"
#include "util/text.h"

/* A kept descriptor holds a page in the kernel. Threads past the limit are examined each time. */
enum { MOST_KEPT = 32768, SPARE_DESCRIPTORS = 64 };

static int highest_kept_fd;
static bool has_own_pids; /* /proc is not that of another PID namespace */

void threads_prepare(void)
{
    struct rlimit limit;
    char self[32];
    has_own_pids = io_read_link(AT_FDCWD, "/proc/self", self, sizeof self) &&
                   text_equal(self, say_id(getpid()).text);
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    const rlim_t before = limit.rlim_cur;
    limit.rlim_cur = MIN(limit.rlim_max, MOST_KEPT);
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        limit.rlim_cur = MIN(before, MOST_KEPT);
    highest_kept_fd = (int)limit.rlim_cur - SPARE_DESCRIPTORS;
}

/* 0 if it is unknown, as on a kernel that keeps no such figures. False if the thread has gone. */
static bool read_run_ns(const struct thread *thread, uint64_t *run_ns)
{
    char text[80];
    const char *at = text;
    const ssize_t got =
        thread->schedstat >= 0 ? pread(thread->schedstat, text, sizeof text - 1, 0) : 0;
    text[MAX(got, 0)] = '\0';
    if (!scan_u64(&at, run_ns))
        *run_ns = 0;
    return got >= 0;
}

/* False if the thread has gone. */
static bool check_thread(struct thread *thread)
{
    uint64_t run_ns = 0;
    const bool exists = read_run_ns(thread, &run_ns);
    thread->ran = run_ns == 0 || run_ns != thread->run_ns;
    thread->has_stale_io |= thread->ran;
    thread->run_ns = run_ns;
    if (!exists) {
        io_close(&thread->schedstat);
        thread->tid = 0;
    }
    return exists;
}

/* The CPU clock of a process answers for all its threads, for far less than one thread's file
 * costs. This is the id that clock_getcpuclockid gives, after a system call of its own. 0 if it is
 * unknown. */
static uint64_t read_process_run_ns(int32_t pid)
{
    enum { SCHEDULER_CLOCK = 2 };
    struct timespec time;
    if (!has_own_pids ||
        clock_gettime((clockid_t)(~(uint32_t)pid << 3 | SCHEDULER_CLOCK), &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static enum liveness check_each(struct threads *threads, int32_t pid)
{
    bool ran = threads->count == 0;
    for (size_t i = 0; i < threads->count; i++) {
        const bool leads = threads->all[i].tid == pid;
        if (!check_thread(&threads->all[i]) && leads)
            return THREADS_REPLACED;
        ran |= threads->all[i].ran;
    }
    return ran ? THREADS_RAN : THREADS_IDLE;
}

enum liveness threads_check(struct threads *threads, int32_t pid)
{
    const uint64_t run_ns = read_process_run_ns(pid);
    if (run_ns == 0 || run_ns != threads->run_ns || threads->count == 0) {
        threads->run_ns = run_ns;
        return check_each(threads, pid);
    }
    for (size_t i = 0; i < threads->count; i++)
        threads->all[i].ran = false;
    return THREADS_IDLE;
}

static struct phrase task_path(int32_t pid, int32_t tid, const char *file)
{
    struct phrase path = {""};
    text_format(path.text, sizeof path.text, "%d/task/%d%s", pid, tid, file);
    return path;
}

/* The listing keeps its order, so the search starts where the last one ended. */
static struct thread take_over(struct threads *old, size_t *next, int proc, int32_t pid,
                               int32_t tid)
{
    for (size_t tried = 0; tried < old->count; tried++) {
        struct thread *known_thread = &old->all[(*next + tried) % old->count];
        if (known_thread->tid == tid) {
            const struct thread taken = *known_thread;
            known_thread->schedstat = -1;
            *next += tried + 1;
            return taken;
        }
    }
    struct thread thread = {.tid = tid};
    thread.schedstat = openat(proc, task_path(pid, tid, "/schedstat").text, O_RDONLY | O_CLOEXEC);
    if (thread.schedstat > highest_kept_fd)
        io_close(&thread.schedstat);
    check_thread(&thread);
    return thread;
}

/* One that has not run since the last look is as it was. True if it has. */
static bool look_at(struct thread *thread, uint64_t run_ns, int proc, int32_t pid, bool glance)
{
    const bool has_run = run_ns == 0 || run_ns != thread->looked_run_ns;
    thread->looked_run_ns = run_ns;
    if (has_run || (thread->status.is_rough && !glance))
        waiting_read_status(proc, task_path(pid, thread->tid, "").text, glance, &thread->status);
    return has_run;
}

static uint64_t unlisted_run_ns(const struct threads *threads)
{
    uint64_t rest_ns = threads->run_ns;
    for (size_t i = 0; i < threads->count; i++)
        rest_ns -= threads->all[i].tid != 0 ? threads->all[i].run_ns : 0;
    return rest_ns;
}

static void list_anew(struct threads *threads, int proc, int32_t pid)
{
    struct threads old = *threads;
    size_t next = 0;
    char path[32];
    *threads = (struct threads){.looks = old.looks, .run_ns = old.run_ns};
    text_format(path, sizeof path, "%d/task", pid);
    DIR *listing = io_open_directory(proc, path);
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        uint64_t tid = 0;
        if (!parse_u64(entry->d_name, &tid))
            continue;
        const struct thread thread = take_over(&old, &next, proc, pid, (int32_t)tid);
        /* Most processes have one thread, and there can be thousands of them. */
        if (threads->capacity == 0)
            threads->all = memory_new(threads->capacity = MAX(old.count, 1), sizeof thread);
        *ARRAY_PUSH(threads->all, threads->count, threads->capacity) = thread;
    }
    io_close_directory(listing);
    threads_clear(&old);
    threads->ended_run_ns = unlisted_run_ns(threads);
}

/* While the known threads account for all the time that it has run since, there is no other. */
void threads_refresh(struct threads *threads, int proc, int32_t pid)
{
    if (threads->count == 0 || threads->run_ns == 0 ||
        unlisted_run_ns(threads) != threads->ended_run_ns)
        list_anew(threads, proc, pid);
    for (size_t i = 0; i < threads->count; i++)
        look_at(&threads->all[i], threads->all[i].run_ns, proc, pid, false);
}

struct task_io threads_take_io(struct threads *threads, int proc, int32_t pid)
{
    struct task_io sum = {0};
    for (size_t i = 0; i < threads->count; i++) {
        struct thread *thread = &threads->all[i];
        if (!thread->has_stale_io)
            continue;
        const struct task_io now = task_io_read(proc, task_path(pid, thread->tid, "/io").text);
        thread->has_stale_io = false;
        thread->moved = task_io_minus(now, thread->io);
        sum = task_io_plus(sum, thread->moved);
        thread->io = now;
    }
    return sum;
}

const char *threads_waiting_on(const struct threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        if (threads->all[i].status.words != NULL)
            return threads->all[i].status.words;
    return NULL;
}

int32_t threads_stuck(const struct threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        if (!threads->all[i].ran && threads->all[i].status.kind >= WAIT_UNACCOUNTED)
            return threads->all[i].tid;
    return 0;
}

bool threads_have_run(const struct threads *threads)
{
    uint64_t run_ns = 0;
    for (size_t i = 0; i < threads->count; i++)
        if (read_run_ns(&threads->all[i], &run_ns) && run_ns != threads->all[i].run_ns)
            return true;
    return false;
}

void threads_glance(struct threads *threads, int proc, int32_t pid)
{
    enum wait_kind any = WAIT_NOT_STORAGE;
    for (size_t i = 0; i < threads->count; i++) {
        struct thread *thread = &threads->all[i];
        uint64_t run_ns = 0;
        if (!read_run_ns(thread, &run_ns))
            continue;
        const bool has_run = look_at(thread, run_ns, proc, pid, true);
        wait_looks_count(&thread->looks, thread->status.kind, has_run);
        any = MAX(any, thread->status.kind);
    }
    wait_looks_count(&threads->looks, any, true);
}

double thread_wait_pct(const struct thread *thread, double interval_s, bool uses_storage)
{
    if (!known(interval_s))
        return UNKNOWN;
    if (!thread->ran)
        return thread->status.kind >= WAIT_UNACCOUNTED ? 100 : 0;
    return wait_share_pct(&thread->looks,
                          (thread->status.delay_s - thread->delay_before_s) / interval_s,
                          uses_storage);
}

/* The accounting cannot tell whether two threads waited at the same time, and the looks can. */
double threads_wait_pct(const struct threads *threads, double interval_s, bool uses_storage)
{
    double pct = threads->count > 1 ? wait_share_pct(&threads->looks, 0, uses_storage) : UNKNOWN;
    bool some_unknown = false;
    for (size_t i = 0; i < threads->count; i++) {
        const double own_pct = thread_wait_pct(&threads->all[i], interval_s, uses_storage);
        some_unknown |= !known(own_pct);
        pct = max_known(pct, own_pct);
    }
    return some_unknown && pct == 0 && threads->looks.all == 0 ? UNKNOWN : pct;
}

void threads_begin_interval(struct threads *threads)
{
    threads->looks = (struct wait_looks){0};
    for (size_t i = 0; i < threads->count; i++) {
        struct thread *thread = &threads->all[i];
        thread->moved = (struct task_io){0};
        thread->looks = threads->looks;
        thread->delay_before_s = thread->status.delay_s;
    }
}

void threads_clear(struct threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        io_close(&threads->all[i].schedstat);
    free(threads->all);
    *threads = (struct threads){0};
}
