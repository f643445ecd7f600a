/* The census from /proc. A thread that has not run has done no I/O, begun no wait and started no
 * thread, so one look at its CPU clock rules out most of a machine's processes. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/files/held_files.h"
#include "collect/waits/census.h"
#include "collect/waits/new_pids.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

struct thread {
    struct task_seen task;
    struct classified what;
    bool sleeps, blocked;
    char *device, *file;
};

struct process {
    int32_t pid;
    uint64_t run_ns;    /* of all its threads; 0 if unknown */
    uint64_t listed_at; /* the last census whose listing had it */
    struct thread *threads;
    size_t count, capacity;
};

struct walk {
    struct name_map processes;
    struct new_pids new_pids;
    uint64_t censuses;
    struct census *census;
    const struct file_finder *finder;
    bool has_own_pids, is_root;
    struct buf locks; /* /proc/locks, if a thread waits for one */
};

static void release_process(void *record)
{
    struct process *process = record;
    for (size_t i = 0; i < process->count; i++) {
        free(process->threads[i].device);
        free(process->threads[i].file);
    }
    free(process->threads);
}

/* This is the id that clock_getcpuclockid gives, after a system call of its own. 0 if unknown. */
static uint64_t read_process_run_ns(int32_t pid)
{
    enum { SCHEDULER_CLOCK = 2 };
    struct timespec time;
    if (clock_gettime((clockid_t)(~(uint32_t)pid << 3 | SCHEDULER_CLOCK), &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static void name_descriptor(const struct walk *walk, struct thread *thread, uint64_t descriptor)
{
    char link[48];
    char text[PATH_MAX];
    char device[DEVICE_NAME_MAX] = "";
    text_format(link, sizeof link, "%d/fd/%d", thread->task.pid, (int)descriptor);
    struct held held = {.pid = thread->task.pid, .link = link};
    if (!held_examine(walk->finder, &held))
        return;
    if (held_is_stored(walk->finder, &held, text, sizeof text))
        text_next_word(&(const char *){text}, ' ', device, sizeof device);
    thread->device = memory_copy_text(device);
    if (io_read_link(walk->finder->proc, link, text, sizeof text))
        thread->file = memory_copy_text(text);
}

/* Before Linux 5.16, wchan is always 0 on an x86 kernel without frame pointers, such as Debian
 * 11's. Root can read the stack, whose lines are like "[<0>] vfs_write+0xc2/0x260". */
static uint64_t read_stack_clues(int proc, const struct task_seen *task)
{
    struct buf stack = {0};
    uint64_t clues = 0;
    char function[96];
    bool is_innermost = true;
    if (!io_read_file(proc, task_path(task->pid, task->tid, "stack").text, &stack)) {
        buf_free(&stack);
        return 0;
    }
    for (const char *at = buf_text(&stack); (at = strstr(at, "] ")) != NULL; is_innermost = false) {
        at += 2;
        text_copy(function, MIN(sizeof function, strcspn(at, "+") + 1), at);
        clues |= classify_frame(function, is_innermost);
    }
    buf_free(&stack);
    return clues;
}

static void read_wait(const struct walk *walk, struct thread *thread, char state)
{
    const int proc = walk->finder->proc;
    const struct task_seen *task = &thread->task;
    char function[96];
    struct task_call call = {.number = 0};
    thread->sleeps = state != 'R';
    thread->what = (struct classified){WAIT_OTHER, NULL};
    /* Another user's wchan reads as 0, and its counters not at all. */
    const bool may_show_more =
        state == 'S' && !task->kernel_thread && (walk->is_root || known(task->io.read));
    if (state != 'D' && !may_show_more)
        return;
    io_read_line(proc, task_path(task->pid, task->tid, "wchan").text, function, sizeof function);
    struct sleep sleep = {classify_frame(function, true), CALL_UNSEEN,
                          state == 'D' ? SIGN_BLOCKED : 0, task->kernel_thread};
    if (state == 'D' && text_equal(function, "0"))
        sleep.clues = read_stack_clues(proc, task);
    if (state == 'S' && sleep.clues == 0)
        return;
    if (!task->kernel_thread && task_call_read(proc, task->pid, task->tid, &call))
        sleep.call = kind_of_call(call.number);
    thread->what = classify_sleep(&sleep);
    /* On a quick disk the wait is over by now. */
    thread->sleeps = !call.is_running || thread->what.kind != WAIT_UNKNOWN;
    thread->blocked = thread->what.kind == WAIT_UNKNOWN;
    if (wait_is_storage(thread->what.kind) && call_has_descriptor(sleep.call) &&
        sleep.call != CALL_COPY)
        name_descriptor(walk, thread, call.arguments[0]);
}

/* The listing keeps its order, so the search starts where the last one ended. */
static struct thread *find_thread(const struct process *process, size_t *next, int32_t tid)
{
    for (size_t tried = 0; tried < process->count; tried++) {
        struct thread *thread = &process->threads[(*next + tried) % process->count];
        if (thread->task.tid == tid) {
            *next += tried + 1;
            return thread;
        }
    }
    return NULL;
}

/* From the process's folder `task`, since each step of a path in /proc costs more than the read. */
static struct phrase thread_path(const struct task_seen *task, const char *file)
{
    struct phrase path = {""};
    text_format(path.text, sizeof path.text, "%d/%s", task->tid, file);
    return path;
}

/* False if it has gone. `before` may be NULL. */
static bool read_thread(const struct walk *walk, int threads, struct thread *thread,
                        struct thread *before)
{
    struct task_seen *task = &thread->task;
    struct task_stat stat;
    char text[80];
    const char *at = text;
    io_read_line(threads, thread_path(task, "schedstat").text, text, sizeof text);
    const bool has_times = scan_u64(&at, &task->run_ns) && scan_u64(&at, &task->queue_ns);
    /* The leader's stat also tells of the whole process. */
    if (before != NULL && has_times && task->run_ns != 0 && task->run_ns == before->task.run_ns &&
        task->tid != task->pid) {
        *thread = *before;
        before->device = before->file = NULL;
        return true;
    }
    if (!task_stat_read(threads, thread_path(task, "stat").text, &stat))
        return false;
    if (task->run_ns == 0) /* a kernel may keep no schedstat */
        task->run_ns = (uint64_t)(stat.cpu_s * 1e9);
    task->ppid = stat.ppid;
    task->born_ns = stat.born_ns;
    task->child_faults = stat.child_faults;
    task->kernel_thread = stat.kernel_thread;
    task->ended = stat.state == 'Z' || stat.state == 'X';
    text_copy(task->name, sizeof task->name, stat.name);
    task->io = task_io_read(threads, thread_path(task, "io").text);
    read_wait(walk, thread, stat.state);
    return true;
}

/* The process's own file also has what its ended threads and its reaped children moved. It is read
 * last, so what the threads move meanwhile counts there until the next census. */
static void share_among_threads(const struct walk *walk, struct process *process)
{
    char path[32];
    struct task_io living = {0};
    const struct task_seen leader = process->threads[0].task;
    for (size_t i = 0; i < process->count; i++)
        living = task_io_plus(living, process->threads[i].task.io);
    text_format(path, sizeof path, "%d/io", process->pid);
    const struct task_io gone = task_io_minus(task_io_read(walk->finder->proc, path), living);
    for (size_t i = 0; i < process->count; i++) {
        struct task_seen *task = &process->threads[i].task;
        task->gone_io = gone;
        task->ppid = leader.ppid;
        task->child_faults = leader.child_faults;
        memcpy(task->process_name, leader.name, sizeof task->process_name);
    }
}

static void read_threads(const struct walk *walk, struct process *process)
{
    struct process old = *process;
    size_t next = 0;
    char path[32];
    /* Most processes have one thread, and there can be thousands of them. */
    process->capacity = MAX(old.count, 1);
    process->threads = memory_new(process->capacity, sizeof *process->threads);
    process->count = 0;
    text_format(path, sizeof path, "%d/task", process->pid);
    DIR *listing = io_open_directory(walk->finder->proc, path);
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        struct thread thread = {
            .task = {.pid = process->pid, .tid = (int32_t)strtol(entry->d_name, NULL, 10)}};
        if (read_thread(walk, dirfd(listing), &thread, find_thread(&old, &next, thread.task.tid)))
            *ARRAY_PUSH(process->threads, process->count, process->capacity) = thread;
    }
    io_close_directory(listing);
    release_process(&old);
    if (process->count > 0)
        share_among_threads(walk, process);
}

/* "1: FLOCK ADVISORY WRITE 412 07:00:12 0 EOF" holds a lock, and the lines after it that have "->"
 * as their second word wait for it. */
static void name_holder(struct walk *walk, struct wait_seen *wait)
{
    char line[256];
    char word[48];
    int32_t holder = 0;
    struct task_stat stat;
    if (walk->locks.length == 0)
        io_read_file(walk->finder->proc, "locks", &walk->locks);
    for (const char *at = buf_text(&walk->locks); text_next_word(&at, '\n', line, sizeof line);) {
        const bool waits = strstr(line, "->") != NULL;
        const char *rest = line;
        for (int i = 0; i < 5 + waits; i++)
            text_next_word(&rest, ' ', word, sizeof word);
        const int32_t pid = (int32_t)strtol(word, NULL, 10);
        if (!waits)
            holder = pid;
        if (!waits || pid != wait->pid)
            continue;
        if (task_stat_read(walk->finder->proc, task_path(holder, holder, "stat").text, &stat)) {
            wait->holder = arena_keep(&walk->census->texts, stat.name);
            wait->holder_pid = holder;
        }
        return;
    }
}

static void add_thread(struct walk *walk, const struct thread *thread)
{
    struct census *census = walk->census;
    *ARRAY_PUSH(census->tasks, census->task_count, census->task_capacity) = thread->task;
    census->tasks[census->task_count - 1].runs = !thread->sleeps;
    census->partial |= !known(thread->task.io.read) && !thread->task.ended && !walk->is_root;
    if (!thread->sleeps || thread->what.kind == WAIT_OTHER)
        return;
    struct wait_seen wait = {thread->task.pid,
                             thread->task.tid,
                             thread->what,
                             thread->blocked,
                             arena_keep(&census->texts, thread->device),
                             arena_keep(&census->texts, thread->file),
                             .seconds = UNKNOWN,
                             .count = UNKNOWN};
    if (wait.what.kind == WAIT_LOCK)
        name_holder(walk, &wait);
    *ARRAY_PUSH(census->waits, census->wait_count, census->wait_capacity) = wait;
}

/* False if it has gone. */
static bool visit_process(void *context, void *record)
{
    struct walk *walk = context;
    struct process *process = record;
    const uint64_t run_ns = walk->has_own_pids ? read_process_run_ns(process->pid) : 0;
    /* Its id may have become a thread's, which /proc shows too, but which has no such clock. */
    if (run_ns == 0 && walk->has_own_pids && process->listed_at != walk->censuses)
        return false;
    if (run_ns == 0 || run_ns != process->run_ns)
        read_threads(walk, process);
    process->run_ns = run_ns;
    for (size_t i = 0; i < process->count; i++)
        add_thread(walk, &process->threads[i]);
    return process->count > 0;
}

static void note_listed(void *context, const char *name)
{
    struct walk *walk = context;
    struct process *process = name_map_obtain(&walk->processes, name, NULL);
    process->pid = (int32_t)strtol(name, NULL, 10);
    process->listed_at = walk->censuses;
}

void proc_census_take(struct census *census)
{
    static struct walk walk = {
        .processes = {.record_size = sizeof(struct process), .release = release_process}};
    walk.finder = file_finder_get();
    walk.census = census;
    walk.has_own_pids = task_ids_are_own(walk.finder->proc);
    walk.is_root = geteuid() == 0;
    walk.locks.length = 0;
    walk.censuses++;
    /* With hidepid, others' processes are not even listed. */
    census->partial = !io_exists(walk.finder->proc, "1/stat");
    new_pids_list(&walk.new_pids, walk.finder->proc, note_listed, &walk);
    name_map_keep_if(&walk.processes, visit_process, &walk);
}
