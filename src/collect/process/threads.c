#include "collect/process/threads.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/process/waiting.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/number.h"
#include "util/text.h"

/* A kept descriptor holds a page in the kernel. Threads past the limit are examined each time. */
enum { MOST_KEPT = 32768, SPARE_DESCRIPTORS = 64 };

static int highest_kept_fd;

void threads_allow_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    const rlim_t before = limit.rlim_cur;
    limit.rlim_cur = MIN(limit.rlim_max, MOST_KEPT);
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        limit.rlim_cur = MIN(before, MOST_KEPT);
    highest_kept_fd = (int)limit.rlim_cur - SPARE_DESCRIPTORS;
}

/* False if the thread has gone. */
static bool check_thread(struct thread *thread)
{
    char text[80];
    const char *at = text;
    uint64_t run_ns = 0;
    const ssize_t got =
        thread->schedstat >= 0 ? pread(thread->schedstat, text, sizeof text - 1, 0) : 0;
    text[MAX(got, 0)] = '\0';
    /* A kernel that keeps no such figures gives 0. */
    thread->ran = !scan_u64(&at, &run_ns) || run_ns == 0 || run_ns != thread->run_ns;
    thread->run_ns = run_ns;
    if (got < 0) {
        io_close(&thread->schedstat);
        thread->tid = 0;
    }
    return got >= 0;
}

enum liveness threads_check(struct threads *threads, int32_t pid)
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

void threads_refresh(struct threads *threads, int proc, int32_t pid)
{
    struct threads old = *threads;
    size_t next = 0;
    char path[32];
    *threads = (struct threads){0};
    text_format(path, sizeof path, "%d/task", pid);
    DIR *listing = io_open_directory(proc, path);
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        uint64_t tid = 0;
        if (!parse_u64(entry->d_name, &tid))
            continue;
        struct thread thread = take_over(&old, &next, proc, pid, (int32_t)tid);
        if (thread.ran)
            thread.waiting_on = waiting_of_thread(proc, task_path(pid, (int32_t)tid, "").text);
        *ARRAY_PUSH(threads->all, threads->count, threads->capacity) = thread;
    }
    io_close_directory(listing);
    threads_clear(&old);
}

struct task_io threads_take_io(struct threads *threads, int proc, int32_t pid)
{
    struct task_io sum = {0};
    for (size_t i = 0; i < threads->count; i++) {
        struct thread *thread = &threads->all[i];
        const struct task_io now = task_io_read(proc, task_path(pid, thread->tid, "/io").text);
        sum = task_io_plus(sum, task_io_minus(now, thread->io));
        thread->io = now;
    }
    return sum;
}

const char *threads_waiting_on(const struct threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        if (threads->all[i].waiting_on != NULL)
            return threads->all[i].waiting_on;
    return NULL;
}

void threads_clear(struct threads *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        io_close(&threads->all[i].schedstat);
    free(threads->all);
    *threads = (struct threads){0};
}
