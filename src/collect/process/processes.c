/* Scans the process table for who does I/O or waits for it. */
#include <pwd.h>
#include <unistd.h>

#include "collect/collector.h"
#include "collect/process/attribution.h"
#include "collect/process/description.h"
#include "collect/process/new_pids.h"
#include "collect/process/threads.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/random.h"
#include "util/text.h"

/* Less than this through system calls alone is the chatter of pipes and sockets. */
#define LEAST_APP_BYTES_S 16384.0
/* Between scans, a process is looked at for so many of them after it was last active. */
enum { WATCHED_SCANS = 10, MOST_GLANCED = 256 };
/* Looks in an interval. Within these bounds they get a hundredth of a CPU, and a thousandth while
 * only a recording wants them. */
enum {
    FEWEST_LOOKS = 6,
    MOST_LOOKS = 20,
    WATCHED_PAUSE_FACTOR = 100,
    UNWATCHED_PAUSE_FACTOR = 1000
};
#define SHORTEST_PAUSE_NS (5 * NS_PER_MS)

struct process {
    int32_t pid;
    struct threads threads;
    struct task_io io;
    struct description *about; /* once it has been listed */
    uint64_t child_faults;
    uint64_t active_scan, storage_scan; /* the last in which it did anything, and used storage */
    uint64_t listed_scan;               /* the last whose listing had it */
    bool hidden;
};

struct process_scanner {
    const struct schema *schema;
    struct name_map known, user_names;
    struct new_pids new_pids;
    struct process_reader *reader;
    uint64_t scans, random;
    pid_t own_pid;
    int proc;
    struct process *watched[MOST_GLANCED];
    size_t watched_count, storing_count; /* the first so many use storage */
    int64_t interval_ns;                 /* 0 if no one wants the waits */
    int64_t pause_factor;
    bool is_rough;
    uint32_t pauses; /* since the last scan */
};

struct look {
    const struct file_finder *finder;
    const struct collect_request *request;
    double interval_s;   /* unknown in the first scan */
    bool could_see_more; /* as root; a security module may hide a process from root too */
};

static void release_process(void *record)
{
    struct process *process = record;
    threads_clear(&process->threads);
    if (process->about != NULL)
        description_free(process->about);
    free(process->about);
    *process = (struct process){0};
}

static bool open_scanner(struct process_scanner *scanner, const struct schema *schema,
                         struct error *error)
{
    scanner->schema = schema;
    scanner->own_pid = getpid();
    scanner->known = NAME_MAP_OF(struct process, release_process);
    scanner->user_names = NAME_MAP_OF(char *, NULL);
    threads_prepare();
    return process_reader_open(&scanner->reader, error);
}

static bool any_moved(struct task_io moved)
{
    return moved.app_read + moved.app_write + moved.read + moved.write + moved.cancelled > 0;
}

static bool used_storage(struct task_io moved)
{
    return moved.read + moved.write + moved.cancelled > 0;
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

/* For one that has run. Returns what it moved since the last scan. */
static struct task_io examine(struct process *process, int proc)
{
    threads_refresh(&process->threads, proc, process->pid);
    const struct task_io now = read_process_io(proc, process->pid);
    const struct task_io moved = task_io_minus(now, process->io);
    process->io = now;
    process->hidden = !known(now.read);
    if (!process->hidden && (any_moved(moved) || !known(moved.read)))
        return without_children(process, proc, process->pid, moved);
    return moved;
}

/* What a process or one of its threads did in the interval. */
struct activity {
    struct task_io moved;
    const char *waiting_on;
    double wait_pct;
    bool ran;
};

static bool waits_or_stores(const struct look *look, const struct activity *activity)
{
    const bool in_interval = used_storage(activity->moved) || activity->wait_pct > 0;
    return activity->waiting_on != NULL || (known(look->interval_s) && in_interval);
}

static bool is_active(const struct look *look, const struct process *process,
                      const struct activity *activity)
{
    if (waits_or_stores(look, activity))
        return true;
    /* Of another user's process it is known only that it ran. */
    if (process->hidden)
        return known(look->interval_s) && activity->ran &&
               (process->about == NULL || !process->about->kernel_thread);
    return activity->moved.app_read + activity->moved.app_write >=
           LEAST_APP_BYTES_S * look->interval_s;
}

static struct process_row *add_row(const struct look *look, const struct process *process,
                                   const struct activity *activity, struct table *table,
                                   struct frame *frame)
{
    struct process_row *row = frame_add_row(frame, table->schema);
    const double per_kib_s = process->hidden ? UNKNOWN : ratio(1.0 / 1024, look->interval_s);
    description_fill(process->about, row, &frame->texts);
    row->pid = process->pid;
    row->app_read_kib_s = round_rate(activity->moved.app_read * per_kib_s);
    row->app_write_kib_s = round_rate(activity->moved.app_write * per_kib_s);
    row->read_kib_s = activity->moved.read * per_kib_s;
    row->write_kib_s = activity->moved.write * per_kib_s;
    row->cancelled_kib_s = activity->moved.cancelled * per_kib_s;
    row->waiting_on = activity->waiting_on;
    row->wait_pct = activity->wait_pct;
    row->idle = !is_active(look, process, activity);
    return row;
}

static void add_thread_rows(const struct look *look, const struct process *process,
                            struct table *table, struct frame *frame)
{
    for (size_t i = 0; i < process->threads.count; i++) {
        const struct thread *thread = &process->threads.all[i];
        const struct activity activity = {
            thread->moved, thread->status.words,
            thread_wait_pct(thread, look->interval_s, used_storage(thread->moved)), thread->ran};
        if (!look->request->all && !is_active(look, process, &activity))
            continue;
        struct process_row *row = add_row(look, process, &activity, table, frame);
        row->tid = thread->tid;
        row->command = arena_keep(&frame->texts, thread->status.name);
    }
}

/* False if it has vanished. */
static bool describe(const struct process_scanner *scanner, struct process *process)
{
    if (process->about == NULL)
        process->about = memory_new(1, sizeof *process->about);
    return description_begin(process->about, scanner->reader, process->pid) ||
           process->about->command[0] != '\0';
}

static void list(const struct process_scanner *scanner, const struct look *look,
                 struct process *process, const struct activity *activity, struct frame *frame)
{
    struct table *table = frame_open_table(frame, scanner->schema);
    const uint64_t needs =
        look->request->needs & ~(process->hidden ? (uint64_t)NEED_PROCESS_DEVICES : 0);
    const bool is_news = activity->ran || process->about == NULL;
    if (is_news && !describe(scanner, process))
        return;
    if (!look->request->all && !is_active(look, process, activity))
        return; /* it has turned out to be a kernel thread */
    if (is_news || activity->waiting_on != NULL)
        description_complete(process->about, look->finder, process->pid, needs);
    if ((needs & NEED_PROCESS_DEVICES) != 0)
        description_note_stuck(process->about, look->finder, process->pid,
                               threads_stuck(&process->threads));
    if (scanner->schema == &thread_schema)
        add_thread_rows(look, process, table, frame);
    else
        add_row(look, process, activity, table, frame);
}

static bool is_recent(const struct process_scanner *scanner, uint64_t scan)
{
    return scan > 0 && scanner->scans - scan < WATCHED_SCANS;
}

/* One that uses storage takes the place of one that does not. */
static void watch(struct process_scanner *scanner, struct process *process, bool stores)
{
    const size_t at = stores ? scanner->storing_count : scanner->watched_count;
    if (at == MOST_GLANCED)
        return;
    if (scanner->watched_count < MOST_GLANCED)
        scanner->watched[scanner->watched_count++] = scanner->watched[at];
    scanner->watched[at] = process;
    scanner->storing_count += stores;
}

/* False if it has gone. */
static bool scan_one(struct process_scanner *scanner, const struct look *look,
                     struct process *process, struct frame *frame)
{
    struct threads *threads = &process->threads;
    const int32_t pid = process->pid;
    const enum liveness liveness = threads_check(threads, pid);
    struct activity activity = {.ran = liveness != THREADS_IDLE};
    /* Unless it was listed just now, its id may have become a thread's, which /proc shows too. */
    if (liveness == THREADS_REPLACED && process->listed_scan != scanner->scans)
        return false;
    if (liveness == THREADS_REPLACED)
        release_process(process);
    process->pid = pid;
    if (activity.ran)
        activity.moved = examine(process, look->finder->proc);
    if (threads->count == 0)
        return false;
    activity.waiting_on = threads_waiting_on(threads);
    activity.wait_pct = threads_wait_pct(threads, look->interval_s, used_storage(activity.moved));
    if (process->hidden && look->could_see_more)
        frame_open_table(frame, scanner->schema)->state.partial = true;
    if (look->request->all || is_active(look, process, &activity))
        list(scanner, look, process, &activity, frame);
    if (is_active(look, process, &activity))
        process->active_scan = scanner->scans;
    if (waits_or_stores(look, &activity))
        process->storage_scan = scanner->scans;
    if (activity.ran || threads->looks.all > 0)
        threads_begin_interval(threads);
    if (is_recent(scanner, scanner->is_rough ? process->storage_scan : process->active_scan))
        watch(scanner, process, is_recent(scanner, process->storage_scan));
    return true;
}

/* A new record's counters are 0, which is right for a process born since the last scan. */
static void note_listed(void *context, const char *name)
{
    struct process_scanner *scanner = context;
    const int32_t pid = (int32_t)strtol(name, NULL, 10);
    if (pid == scanner->own_pid)
        return;
    struct process *process = name_map_obtain(&scanner->known, name, NULL);
    process->pid = pid;
    process->listed_scan = scanner->scans;
}

struct pass {
    struct process_scanner *scanner;
    const struct look *look;
    struct frame *frame;
};

static bool scan_known(void *context, void *process)
{
    const struct pass *pass = context;
    return scan_one(pass->scanner, pass->look, process, pass->frame);
}

/* A row with nothing but a user, for each one that tracing has met. */
static void name_traced_users(struct process_scanner *scanner, struct frame *frame)
{
    const struct table *traced = frame_table(frame, &traced_process_schema);
    struct name_map named = {0};
    for (size_t i = 0; i < traced->count; i++) {
        const double uid = ((const struct process_row *)table_row(traced, i))->uid;
        bool added = false;
        const struct phrase key = say_id(uid);
        name_map_obtain(&named, key.text, &added);
        if (!known(uid) || !added)
            continue;
        char **name = name_map_obtain(&scanner->user_names, key.text, &added);
        const struct passwd *user = added ? getpwuid((uid_t)uid) : NULL;
        if (added)
            *name = memory_copy_text(user != NULL ? user->pw_name : key.text);
        struct process_row *row = frame_add_row(frame, scanner->schema);
        row->uid = uid;
        row->user = *name;
    }
    name_map_clear(&named);
}

/* The first scan cannot tell who is active, so whoever has run since is taken. */
static void watch_those_that_ran(struct process_scanner *scanner)
{
    for (size_t i = 0; i < scanner->known.count; i++) {
        struct process *process = name_map_at(&scanner->known, i);
        if (process->active_scan == 0 && threads_have_run(&process->threads))
            watch(scanner, process, false);
    }
}

/* The first scan has no rates, and lists only those that wait. */
static void scan(void *state, const struct collect_request *request, struct frame *frame)
{
    struct process_scanner *scanner = state;
    struct table *table = frame_open_table(frame, scanner->schema);
    const struct file_finder *finder = file_finder_get();
    const struct look look = {finder, request, frame->interval_s, geteuid() != 0};

    /* With hidepid, others' processes are not even listed. */
    table->state.partial = !io_exists(finder->proc, "1/stat");
    table->state.fresh = known(look.interval_s);
    scanner->scans++;
    scanner->proc = finder->proc;
    scanner->interval_ns =
        (request->needs & (NEED_WAITS | NEED_ROUGH_WAITS)) != 0 ? request->interval_ns : 0;
    scanner->is_rough = (request->needs & NEED_WAITS) == 0;
    scanner->pause_factor =
        (request->watched_needs & NEED_WAITS) != 0 ? WATCHED_PAUSE_FACTOR : UNWATCHED_PAUSE_FACTOR;
    scanner->pauses = 0;
    scanner->watched_count = scanner->storing_count = 0;
    new_pids_list(&scanner->new_pids, finder->proc, note_listed, scanner);
    name_map_keep_if(&scanner->known, scan_known, &(struct pass){scanner, &look, frame});
    processes_sort(table);
    name_traced_users(scanner, frame);
}

/* Each pause is drawn at random, so that no program's rhythm can fall in step with the looks. */
static int64_t glance(void *state)
{
    struct process_scanner *scanner = state;
    const bool is_first_interval = scanner->scans == 1;
    if (is_first_interval && scanner->pauses == 1)
        watch_those_that_ran(scanner);
    const bool has_work = scanner->watched_count > 0 || (is_first_interval && scanner->pauses == 0);
    if (scanner->interval_ns == 0 || !has_work)
        return 0;
    const int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; scanner->pauses > 0 && i < scanner->watched_count; i++)
        threads_glance(&scanner->watched[i]->threads, scanner->proc, scanner->watched[i]->pid);
    const int64_t took_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    const int64_t most_looks =
        is_first_interval || (scanner->storing_count > 0 && !scanner->is_rough) ? MOST_LOOKS
                                                                                : FEWEST_LOOKS;
    const int64_t pause_ns =
        CLAMP(scanner->pause_factor * took_ns, scanner->interval_ns / most_looks,
              scanner->interval_ns / FEWEST_LOOKS);
    const int64_t mean_ns = MAX(pause_ns, SHORTEST_PAUSE_NS);
    scanner->pauses++;
    return mean_ns * 3 / 4 + (int64_t)(random_next(&scanner->random) % (uint64_t)(mean_ns / 2));
}

static bool open_for_processes(void *state, const struct collect_request *request,
                               struct error *error)
{
    (void)request;
    return open_scanner(state, &process_schema, error);
}

static bool open_for_threads(void *state, const struct collect_request *request,
                             struct error *error)
{
    (void)request;
    return open_scanner(state, &thread_schema, error);
}

#define SCANNER \
    .reads = {&traced_process_schema}, .state_size = sizeof(struct process_scanner), \
    .collect = scan, .glance = glance, .forget = attribution_forget

const struct collector collector_procs = {"dmon-scan", &process_schema, SCANNER,
                                          .open = open_for_processes,
                                          .join = attribution_join_processes};
const struct collector collector_threads = {"dmon-threads", &thread_schema, SCANNER,
                                            .open = open_for_threads,
                                            .join = attribution_join_threads};
