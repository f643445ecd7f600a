/* Scans the process table for who does I/O or waits for it. */
#include "collect/collector.h"
#include "collect/files/held_files.h"
#include "collect/process/attribution.h"

#include <fcntl.h>
#include <libproc2/pids.h>
#include <unistd.h>

#include "collect/process/threads.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* A process stays listed this long after its last I/O, so that it can be read and chosen. */
#define LINGER_NS (15 * NS_PER_S)
#define OLDEST_DEVICES_NS (30 * NS_PER_S)
enum { KERNEL_THREAD_FLAG = 0x00200000 };
enum { ITEM_USER, ITEM_COMMAND, ITEM_FLAGS, ITEM_PARENT, ITEMS };

struct process_scanner {
    struct name_map known;
    struct pids_info *library;
};

struct description {
    char user[64], command[64], parent[64];
    struct buf devices;
    int64_t devices_due_ns;
    /* gzip looks back 32 kB, so a sample's command lines must fit in that to cost a recording
     * nothing. */
    char cmdline[512];
    int32_t ppid;
};

struct process {
    struct threads threads;
    struct task_io io;
    struct description *about; /* once it has been listed */
    int64_t active_ns, seen_ns;
    uint64_t child_faults;
    bool hidden, kernel_thread;
};

static void release_process(void *record)
{
    struct process *process = record;
    threads_clear(&process->threads);
    if (process->about != NULL)
        buf_free(&process->about->devices);
    free(process->about);
    *process = (struct process){0};
}

static bool open_scanner(void *state, const struct collect_request *request, struct error *error)
{
    (void)request;
    struct process_scanner *scanner = state;
    enum pids_item items[ITEMS] = {PIDS_ID_EUSER, PIDS_CMD, PIDS_FLAGS, PIDS_ID_PPID};
    *scanner = (struct process_scanner){.known = NAME_MAP_OF(struct process, release_process)};
    threads_allow_descriptors();
    const int result = procps_pids_new(&scanner->library, items, ITEMS);
    return result >= 0 || fail_errno(error, -result, "cannot read the process table");
}

struct look {
    const struct file_finder *finder;
    const struct collect_request *request;
    int64_t now_ns;
    double interval_s;   /* unknown in the first scan */
    bool could_see_more; /* as root; a security module may hide a process from root too */
};

/* False if it has vanished. */
static bool describe(const struct process_scanner *scanner, struct process *process, int32_t pid)
{
    unsigned int wanted = (unsigned int)pid;
    const struct pids_fetch *found =
        procps_pids_select(scanner->library, &wanted, 1, PIDS_SELECT_PID);
    if (found == NULL || found->counts->total != 1)
        return false;
    /* The accessor macros changed their arguments in procps 4.0.5; the fields did not. */
    const struct pids_result *item = found->stacks[0]->head;
    if (process->about == NULL)
        process->about = memory_new(1, sizeof *process->about);
    struct description *about = process->about;
    text_copy_elided(about->user, sizeof about->user, item[ITEM_USER].result.str);
    text_copy_elided(about->command, sizeof about->command, item[ITEM_COMMAND].result.str);
    about->ppid = item[ITEM_PARENT].result.s_int;
    process->kernel_thread = (item[ITEM_FLAGS].result.ul_int & KERNEL_THREAD_FLAG) != 0;
    return true;
}

/* libproc2 would give a kernel thread's name in its stead, and cut a long one without a mark. */
static void read_command_line(int proc, int32_t pid, char *out, size_t size)
{
    char text[1024];
    text_format(text, sizeof text, "%d/cmdline", pid);
    int fd = openat(proc, text, O_RDONLY | O_CLOEXEC);
    const ssize_t got = fd >= 0 ? read(fd, text, sizeof text - 1) : -1;
    io_close(&fd);
    if (got <= 0)
        return; /* it has none, or has just ended: the last one stays */
    for (ssize_t i = 0; i < got; i++)
        if (text[i] == '\0')
            text[i] = ' ';
    text[got] = '\0';
    const char *line = text_trim(text);
    const bool fits = strlen(line) < size;
    text_copy(out, fits ? size : size - strlen("..."), line);
    if (!fits)
        text_append(out, size, "...");
}

/* A server may have ten thousand descriptors. Looking at them gets a thousandth of a CPU. */
static void refresh_devices(const struct look *look, struct description *about, int32_t pid)
{
    if (look->now_ns < about->devices_due_ns)
        return;
    const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    held_devices(look->finder, pid, &about->devices);
    const int64_t took_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    about->devices_due_ns = look->now_ns + MIN(1000 * took_ns, OLDEST_DEVICES_NS);
}

static void describe_further(const struct look *look, const struct process *process, int32_t pid)
{
    const uint32_t needs = look->request->needs;
    struct description *about = process->about;
    char path[32];
    if ((needs & NEED_PROCESS_DEVICES) != 0 && !process->hidden)
        refresh_devices(look, about, pid);
    if ((needs & NEED_COMMAND_LINES) != 0 && !process->kernel_thread)
        read_command_line(look->finder->proc, pid, about->cmdline, sizeof about->cmdline);
    if ((needs & NEED_PARENTS) != 0) {
        text_format(path, sizeof path, "%d/comm", about->ppid);
        io_read_line(look->finder->proc, path, about->parent, sizeof about->parent);
    }
}

static bool any_moved(struct task_io moved)
{
    return moved.app_read + moved.app_write + moved.read + moved.write + moved.cancelled > 0;
}

static struct task_io read_process_io(int proc, int32_t pid)
{
    char path[32];
    text_format(path, sizeof path, "%d/io", pid);
    return task_io_read(proc, path);
}

/* Whether it has reaped a child since the last call, which its children's faults show. libproc2
 * gives those only added to the process's own. */
static bool has_reaped(struct process *process, int proc, int32_t pid)
{
    enum { FIELDS_TO_CHILD_FAULTS = 9 };
    char path[32];
    char status[512];
    char word[32] = "";
    text_format(path, sizeof path, "%d/stat", pid);
    io_read_line(proc, path, status, sizeof status);
    const char *at = strrchr(status, ')'); /* the name before it may hold anything */
    for (int i = 0; i <= FIELDS_TO_CHILD_FAULTS; i++)
        text_next_word(&at, ' ', word, sizeof word);
    const uint64_t before = process->child_faults;
    return parse_u64(word, &process->child_faults) && process->child_faults != before;
}

/* A reaped child's totals jump into its parent's file. The threads' own files lack those, but also
 * what an ended thread did last, so they stand in only for an interval in which that happened. */
static struct task_io without_children(struct process *process, int proc, int32_t pid,
                                       struct task_io moved)
{
    const struct task_io by_threads = threads_take_io(&process->threads, proc, pid);
    if (!has_reaped(process, proc, pid) || !known(moved.read))
        return moved;
    /* The child may have been reaped just after the process's file was read. */
    process->io = read_process_io(proc, pid);
    return by_threads;
}

/* Returns what it moved since the last scan. */
static struct task_io examine(const struct process_scanner *scanner, const struct look *look,
                              struct process *process, int32_t pid)
{
    threads_refresh(&process->threads, look->finder->proc, pid);
    const struct task_io now = read_process_io(look->finder->proc, pid);
    struct task_io moved = task_io_minus(now, process->io);
    process->io = now;
    process->hidden = !known(now.read);
    if (!process->hidden && (any_moved(moved) || !known(moved.read)))
        moved = without_children(process, look->finder->proc, pid, moved);
    const bool waits = threads_waiting_on(&process->threads) != NULL;
    const bool notable =
        waits || (known(look->interval_s) && (process->hidden || any_moved(moved)));
    if (!notable && !look->request->all)
        return moved;
    if (!describe(scanner, process, pid))
        return moved;
    /* Of another user's process it is known only that it ran. */
    const bool may_have_moved = any_moved(moved) || (process->hidden && !process->kernel_thread);
    const bool active = waits || (notable && may_have_moved);
    if (active)
        process->active_ns = look->now_ns;
    if (active || look->request->all)
        describe_further(look, process, pid);
    return moved;
}

static void add_row(const struct look *look, const struct process *process, int32_t pid,
                    struct task_io moved, struct frame *frame)
{
    struct process_row *row = frame_add_row(frame, &process_schema);
    const double per_kib_s = process->hidden ? UNKNOWN : ratio(1.0 / 1024, look->interval_s);
    row->pid = pid;
    row->user = arena_keep(&frame->texts, process->about->user);
    row->command = arena_keep(&frame->texts, process->about->command);
    row->device = arena_keep(&frame->texts, buf_text(&process->about->devices));
    row->ppid = process->about->ppid;
    row->parent = arena_keep(&frame->texts, process->about->parent);
    row->cmdline = arena_keep(&frame->texts, process->about->cmdline);
    row->ended = process->seen_ns != look->now_ns;
    row->app_read_kib_s = moved.app_read * per_kib_s;
    row->app_write_kib_s = moved.app_write * per_kib_s;
    row->read_kib_s = moved.read * per_kib_s;
    row->write_kib_s = moved.write * per_kib_s;
    row->cancelled_kib_s = moved.cancelled * per_kib_s;
    row->idle = process->active_ns != look->now_ns;
    row->waiting_on = threads_waiting_on(&process->threads);
}

static void scan_one(struct process_scanner *scanner, const struct look *look, const char *name,
                     int32_t pid, struct frame *frame)
{
    /* A new record's counters are 0, which is right for a process born since the last scan. */
    struct process *process = name_map_obtain(&scanner->known, name, NULL);
    const enum liveness liveness = threads_check(&process->threads, pid);
    struct task_io moved = {0};
    if (liveness == THREADS_REPLACED)
        release_process(process);
    process->seen_ns = look->now_ns;
    if (liveness != THREADS_IDLE)
        moved = examine(scanner, look, process, pid);
    else if (threads_waiting_on(&process->threads) != NULL)
        process->active_ns = look->now_ns;
    if (process->hidden && look->could_see_more)
        frame_open_table(frame, &process_schema)->state.partial = true;
    const bool recent = process->active_ns > 0 && look->now_ns - process->active_ns < LINGER_NS;
    if (process->about != NULL && (recent || look->request->all))
        add_row(look, process, pid, moved, frame);
}

/* Tracing sees what they did last, but not who they were. */
static void add_ended(const struct process_scanner *scanner, const struct look *look,
                      struct frame *frame)
{
    const struct task_io unknown = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    for (size_t i = 0; i < scanner->known.count; i++) {
        const struct process *process = name_map_at(&scanner->known, i);
        uint64_t pid = 0;
        if (process->seen_ns != look->now_ns && process->about != NULL &&
            parse_u64(name_map_name(process), &pid))
            add_row(look, process, (int32_t)pid, unknown, frame);
    }
}

/* The first scan has no rates, and lists only those that wait. */
static void scan(void *state, const struct collect_request *request, struct frame *frame)
{
    struct process_scanner *scanner = state;
    struct table *table = frame_open_table(frame, &process_schema);
    const struct file_finder *finder = file_finder_get();
    const struct look look = {finder, request, clock_now_ns(), frame->interval_s, geteuid() != 0};
    const pid_t own = getpid();
    DIR *listing = io_open_directory(finder->proc, ".");
    /* With hidepid, others' processes are not even listed. */
    table->state.partial = !io_exists(finder->proc, "1/stat");
    table->state.fresh = known(look.interval_s);
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        uint64_t pid = 0;
        if (parse_u64(entry->d_name, &pid) && (pid_t)pid != own)
            scan_one(scanner, &look, entry->d_name, (int32_t)pid, frame);
    }
    io_close_directory(listing);
    if ((request->needs & NEED_TRACER) != 0)
        add_ended(scanner, &look, frame);
    name_map_sweep(&scanner->known);
    processes_sort(table);
}

const struct collector collector_procs = {
    "dmon-scan",          &process_schema, .state_size = sizeof(struct process_scanner),
    .open = open_scanner, .collect = scan, .join = attribution_join};
