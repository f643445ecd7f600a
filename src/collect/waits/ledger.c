#include "collect/waits/ledger.h"

#include <stdlib.h>
#include <unistd.h>

#include "model/tables/procs.h"
#include "util/text.h"

/* Less than this through system calls alone is the chatter of pipes and sockets. */
#define LEAST_APP_BYTES_S 16384.0
/* So many that use most CPU get rows, if they use this much of one. */
enum { CPU_USERS = 3 };
#define LEAST_CPU_SHARE 0.1
/* /proc gives a birth in hundredths of a second. */
#define BIRTH_PRECISION_NS (10 * NS_PER_MS)

static const struct wait_limits limits = {.processes = 512, .names = 64, .files = 32};

/* What a thread or a process did in the interval. */
struct spent {
    double life_s, cpu_s, queue_s, storage_s, unknown_s;
    struct task_io moved;
    const struct wait_seen *longest; /* of its waits that are not `other` */
    double longest_s;
    bool ran;
};

struct process {
    struct task_seen *tasks; /* the leader first, if it is there */
    struct spent *threads;   /* one for each task */
    size_t count;
    struct wait_seen *waits;
    size_t wait_count;
    struct spent spent;
    bool has_rows, is_holder;
};

struct ledger {
    struct census *now;
    const struct census *before;
    const struct collect_request *request;
    struct frame *frame, *unjoined; /* the second has a row for each site */
    double interval_s;
    bool exact;
    pid_t dmon;
    struct process *processes;
    size_t count;
};

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_thread(const void *left, const void *right)
{
    const struct task_seen *a = left;
    const struct task_seen *b = right;
    if (a->pid != b->pid)
        return compare(a->pid, b->pid);
    const int order = compare(a->tid != a->pid ? a->tid : 0, b->tid != b->pid ? b->tid : 0);
    return order != 0 ? order
                      : compare(a->born_ns / BIRTH_PRECISION_NS, b->born_ns / BIRTH_PRECISION_NS);
}

static int by_waiter(const void *left, const void *right)
{
    const struct wait_seen *a = left;
    const struct wait_seen *b = right;
    return by_thread(&(struct task_seen){.pid = a->pid, .tid = a->tid},
                     &(struct task_seen){.pid = b->pid, .tid = b->tid});
}

static int by_pid(const void *pid, const void *process)
{
    return compare(*(const int32_t *)pid, ((const struct process *)process)->tasks->pid);
}

static struct process *find_process(const struct ledger *ledger, int32_t pid)
{
    return bsearch(&pid, ledger->processes, ledger->count, sizeof(struct process), by_pid);
}

static const struct task_seen *find_before(const struct ledger *ledger,
                                           const struct task_seen *task)
{
    const struct census *before = ledger->before;
    return before->task_count > 0
               ? bsearch(task, before->tasks, before->task_count, sizeof *task, by_thread)
               : NULL;
}

/* A thread that has just ended is seen twice: as a zombie, and by the record of its end. */
static void sort_census(struct census *census)
{
    size_t kept = 0;
    if (census->task_count > 1)
        qsort(census->tasks, census->task_count, sizeof *census->tasks, by_thread);
    if (census->wait_count > 1)
        qsort(census->waits, census->wait_count, sizeof *census->waits, by_waiter);
    for (size_t i = 0; i < census->task_count; i++) {
        const struct task_seen *task = &census->tasks[i];
        if (kept == 0 || by_thread(&census->tasks[kept - 1], task) != 0)
            census->tasks[kept++] = *task;
        else if (task->ended_ns != 0)
            census->tasks[kept - 1] = *task;
    }
    census->task_count = kept;
}

static double growth_s(uint64_t now_ns, uint64_t before_ns)
{
    return now_ns > before_ns ? seconds_of((int64_t)(now_ns - before_ns)) : 0;
}

static bool uses_storage(struct task_io moved)
{
    return moved.read + moved.write + moved.cancelled > 0;
}

static struct spent count_thread(const struct ledger *ledger, struct task_seen *task)
{
    static const struct task_seen unborn;
    const int64_t start_ns = ledger->before->since_boot_ns;
    const struct task_seen *before = find_before(ledger, task);
    if (before == NULL) /* an older one that the last census missed counts from now */
        before = task->born_ns + BIRTH_PRECISION_NS >= start_ns ? &unborn : task;
    struct spent spent = {.cpu_s = growth_s(task->run_ns, before->run_ns),
                          .queue_s = growth_s(task->queue_ns, before->queue_ns),
                          .unknown_s = growth_s(task->unplaced_ns, before->unplaced_ns),
                          .moved = task_io_minus(task->io, before->io),
                          .ran = task->run_ns != before->run_ns};
    task->followed = before->followed;
    const int64_t end_ns = task->ended ? task->ended_ns : ledger->now->since_boot_ns;
    const double life_s = seconds_of(end_ns - MAX(task->born_ns, start_ns));
    spent.life_s = CLAMP(life_s, 0, ledger->interval_s); /* the second leaves out a suspend */
    if (task->ended && task->ended_ns == 0)
        spent.life_s = spent.cpu_s + spent.queue_s;
    /* The kernel adds each of these in lumps, which can reach into the last interval. */
    spent.cpu_s = MIN(spent.cpu_s, spent.life_s);
    spent.queue_s = MIN(spent.queue_s, spent.life_s - spent.cpu_s);
    return spent;
}

/* Gives each of a thread's waits its seconds. Without timing, one look stands for all the time in
 * which the thread did not run. A look cannot tell whether AIO or io_uring has requests at a
 * device, so that goes by whether the process moved any data. */
static void settle_waits(const struct ledger *ledger, const struct process *process, size_t thread,
                         struct wait_seen *waits, size_t count)
{
    struct spent *spent = &process->threads[thread];
    const double asleep_s = spent->life_s - spent->cpu_s - spent->queue_s;
    const bool is_first = !known(ledger->interval_s);
    double sum_s = spent->unknown_s;
    for (struct wait_seen *wait = waits; wait < waits + count; wait++) {
        const bool is_idle_ring =
            wait->what.kind == WAIT_ASYNC && (is_first || !uses_storage(process->spent.moved));
        if (ledger->exact)
            wait->seconds = or_zero(wait->seconds);
        else if (known(wait->seconds) || is_idle_ring || sum_s > 0)
            wait->seconds = 0;
        else
            wait->seconds = is_first ? 1 : asleep_s;
        sum_s += wait->seconds;
    }
    if (!ledger->exact && sum_s == 0 && process->tasks[thread].runs &&
        (uses_storage(spent->moved) || !known(spent->moved.read)))
        sum_s = spent->unknown_s = asleep_s;
    /* A sleep behind another thread is counted when it ends, and may have begun long ago. */
    const double scale = sum_s > asleep_s ? asleep_s / sum_s : 1;
    spent->unknown_s *= scale;
    for (struct wait_seen *wait = waits; wait < waits + count; wait++) {
        wait->seconds *= scale;
        spent->storage_s += wait_is_storage(wait->what.kind) ? wait->seconds : 0;
        if (wait->seconds > spent->longest_s) {
            spent->longest = wait;
            spent->longest_s = wait->seconds;
        }
    }
}

static struct task_io io_of_process(const struct task_seen *tasks, const struct task_seen *end)
{
    struct task_io sum = tasks->gone_io;
    for (const struct task_seen *task = tasks; task < end && task->pid == tasks->pid; task++)
        sum = task_io_plus(sum, task->io);
    return sum;
}

/* Unless the ends of threads are seen, only the process's totals have what they did last. But a
 * reaped child's jump into those too, so then the threads' own have to do. */
static struct task_io moved_by_process(const struct ledger *ledger, const struct process *process)
{
    const struct census *last = ledger->before;
    const struct task_seen *leader = process->tasks;
    const struct task_seen *before = find_before(ledger, leader);
    struct task_io moved = process->threads[0].moved;
    for (size_t i = 1; i < process->count; i++)
        moved = task_io_plus(moved, process->threads[i].moved);
    if (last->timed || before == NULL || before->child_faults != leader->child_faults)
        return moved;
    const struct task_io whole =
        task_io_minus(io_of_process(leader, leader + process->count),
                      io_of_process(before, last->tasks + last->task_count));
    return known(whole.read + whole.write + whole.app_read + whole.app_write) ? whole : moved;
}

static void count_process(const struct ledger *ledger, struct process *process)
{
    struct spent *sum = &process->spent;
    size_t first = 0;
    for (size_t i = 0; i < process->count; i++)
        process->threads[i] = count_thread(ledger, &process->tasks[i]);
    sum->moved = moved_by_process(ledger, process);
    for (size_t i = 0; i < process->count; i++) {
        const struct spent *thread = &process->threads[i];
        size_t end = first;
        while (end < process->wait_count && process->waits[end].tid == process->tasks[i].tid)
            end++;
        settle_waits(ledger, process, i, process->waits + first, end - first);
        first = end;
        sum->life_s += thread->life_s;
        sum->cpu_s += thread->cpu_s;
        sum->queue_s += thread->queue_s;
        sum->storage_s += thread->storage_s;
        sum->unknown_s += thread->unknown_s;
        sum->ran |= thread->ran;
        if (thread->longest_s > sum->longest_s) {
            sum->longest = thread->longest;
            sum->longest_s = thread->longest_s;
        }
    }
    process->wait_count = first;
}

/* `threads` has room for all tasks. */
static void group_tasks(struct ledger *ledger, struct spent *threads)
{
    struct census *now = ledger->now;
    size_t wait = 0;
    for (size_t i = 0; i < now->task_count;) {
        const int32_t pid = now->tasks[i].pid;
        struct process *process = &ledger->processes[ledger->count++];
        while (wait < now->wait_count && now->waits[wait].pid < pid)
            wait++;
        *process = (struct process){&now->tasks[i], &threads[i], .waits = now->waits + wait};
        for (; i < now->task_count && now->tasks[i].pid == pid; i++)
            process->count++;
        for (; wait < now->wait_count && now->waits[wait].pid == pid; wait++)
            process->wait_count++;
        count_process(ledger, process);
    }
}

/* The process that is asked about, and its descendants. Ids go round, so a child may come first. */
static void mark_followed(const struct ledger *ledger)
{
    for (bool has_grown = ledger->request->asked_pid != 0; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < ledger->count; i++) {
            struct task_seen *task = ledger->processes[i].tasks;
            const struct process *parent =
                find_process(ledger, task->first_ppid != 0 ? task->first_ppid : task->ppid);
            const bool descends = parent != NULL && parent->tasks->followed;
            if (!task->followed && (descends || task->pid == ledger->request->asked_pid))
                task->followed = has_grown = true;
        }
    }
}

static bool is_asked_about(const struct ledger *ledger, const struct task_seen *task)
{
    const struct collect_request *request = ledger->request;
    return task->followed || task->pid == request->opened_pid ||
           (request->asked_program != NULL &&
            strncmp(task->process_name, request->asked_program, TASK_NAME_MAX - 1) == 0);
}

static void choose_processes(const struct ledger *ledger)
{
    struct process *end = ledger->processes + ledger->count;
    for (struct process *process = ledger->processes; process < end; process++) {
        process->has_rows =
            process->spent.longest != NULL || is_asked_about(ledger, process->tasks);
        process->has_rows |= process->spent.unknown_s > 0 && known(process->spent.moved.read);
        for (size_t i = 0; i < process->wait_count; i++) {
            struct process *holder = find_process(ledger, process->waits[i].holder_pid);
            if (holder != NULL)
                holder->is_holder = true;
        }
    }
    for (size_t chosen = 0; chosen < CPU_USERS; chosen++) {
        struct process *most = NULL;
        for (struct process *process = ledger->processes; process < end; process++)
            if (!process->has_rows &&
                process->spent.cpu_s >= LEAST_CPU_SHARE * ledger->interval_s &&
                (most == NULL || process->spent.cpu_s > most->spent.cpu_s))
                most = process;
        if (most != NULL)
            most->has_rows = true;
    }
}

static void add_wait_row(const struct ledger *ledger, const struct process *process,
                         const struct wait_seen *wait)
{
    const struct task_seen *task = process->tasks;
    struct arena *texts = &ledger->frame->texts;
    char holder[2 * NUMBER_TEXT_MAX] = "";
    if (!(wait->seconds > 0))
        return;
    if (wait->holder != NULL)
        text_format(holder, sizeof holder, "%s[%d]", wait->holder, wait->holder_pid);
    *(struct wait_row *)frame_add_row(ledger->unjoined, &wait_schema) = (struct wait_row){
        .interval_s = ledger->interval_s,
        .pid = task->pid,
        .command = task->process_name,
        .kind = wait->what.kind,
        .device = wait->device,
        .file = wait->file,
        .waits_for = arena_keep(texts, holder),
        .waits_for_command = wait->holder,
        .waits_for_pid = wait->holder != NULL ? wait->holder_pid : UNKNOWN,
        .threads = wait->seconds / ledger->interval_s,
        .waits_s = wait->count / ledger->interval_s,
        .exact = ledger->exact,
        .blocked = wait->blocked,
        .kernel_thread = task->kernel_thread,
        .own = process_is_own(task->pid, task->ppid, task->process_name, ledger->dmon),
        .followed = task->followed};
}

static void add_wait_rows(const struct ledger *ledger, const struct process *process)
{
    const struct spent *spent = &process->spent;
    double other_s = spent->life_s - spent->cpu_s - spent->queue_s - spent->unknown_s;
    for (size_t i = 0; i < process->wait_count; i++) {
        add_wait_row(ledger, process, &process->waits[i]);
        other_s -= process->waits[i].seconds;
    }
    const struct {
        enum wait_class kind;
        double seconds;
    } rest[] = {{WAIT_CPU, spent->cpu_s},
                {WAIT_CPU_QUEUE, spent->queue_s},
                {WAIT_UNKNOWN, spent->unknown_s},
                {WAIT_OTHER, other_s > 1e-6 ? other_s : 0}};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        add_wait_row(ledger, process,
                     &(struct wait_seen){
                         .what.kind = rest[i].kind, .seconds = rest[i].seconds, .count = UNKNOWN});
}

static bool is_active(const struct ledger *ledger, const struct task_seen *task,
                      const struct spent *spent)
{
    if (spent->longest != NULL || !known(ledger->interval_s))
        return spent->longest != NULL;
    /* Of another user's process it is known only that it ran. */
    if (!known(spent->moved.read))
        return spent->ran && !task->kernel_thread && !task->ended;
    return uses_storage(spent->moved) ||
           spent->moved.app_read + spent->moved.app_write >= LEAST_APP_BYTES_S * ledger->interval_s;
}

/* A look that finds no wait proves nothing about one that has used storage. */
static double wait_pct_of(const struct ledger *ledger, const struct spent *spent)
{
    const bool may_have_waited = spent->unknown_s > 0 || spent->longest != NULL ||
                                 (!ledger->exact && spent->ran && !known(spent->moved.read)) ||
                                 (!ledger->exact && uses_storage(spent->moved));
    if (spent->storage_s == 0 && may_have_waited)
        return UNKNOWN;
    const double share = spent->storage_s / ledger->interval_s;
    return share > 1 ? 100 : rounded(100 * share);
}

static struct process_row *add_counted_row(const struct ledger *ledger,
                                           const struct task_seen *task, const struct spent *spent)
{
    struct process_row *row = frame_add_row(ledger->frame, &counted_schema);
    const struct wait_seen *wait = spent->longest;
    const double per_kib_s = ratio(1.0 / 1024, ledger->interval_s);
    row->pid = task->pid;
    row->ppid = task->ppid;
    row->command = task->process_name;
    row->kernel_thread = task->kernel_thread;
    row->app_read_kib_s = round_rate(spent->moved.app_read * per_kib_s);
    row->app_write_kib_s = round_rate(spent->moved.app_write * per_kib_s);
    row->read_kib_s = spent->moved.read * per_kib_s;
    row->write_kib_s = spent->moved.write * per_kib_s;
    row->cancelled_kib_s = spent->moved.cancelled * per_kib_s;
    row->wait_pct = wait_pct_of(ledger, spent);
    row->idle = !is_active(ledger, task, spent);
    row->waiting_on = wait != NULL ? wait->what.phrase : NULL;
    row->waiting_device = wait != NULL ? wait->device : NULL;
    if (wait != NULL && wait->device == NULL && spent->longest_s >= 0.99 * ledger->interval_s)
        row->stuck_tid = wait->tid;
    return row;
}

static void add_counted_rows(const struct ledger *ledger, const struct process *process)
{
    const bool is_named = process->has_rows || process->is_holder;
    const bool all = ledger->request->all;
    if (all || is_named || is_active(ledger, process->tasks, &process->spent))
        add_counted_row(ledger, process->tasks, &process->spent)->in_waits = is_named;
    if ((ledger->request->needs & table_need(&thread_schema)) == 0)
        return;
    for (size_t i = 0; i < process->count; i++) {
        const struct task_seen *task = &process->tasks[i];
        if (!all && !is_active(ledger, task, &process->threads[i]))
            continue;
        struct process_row *row = add_counted_row(ledger, task, &process->threads[i]);
        row->tid = task->tid;
        row->command = task->name;
    }
}

/* Their own reading of /proc would put them in every sample. */
static bool is_scanner(const struct ledger *ledger, const struct task_seen *task)
{
    return task->ppid == ledger->dmon &&
           text_has_word("dmon-waits dmon-scan dmon-threads", ' ', task->process_name);
}

void ledger_fill(struct census *now, const struct census *before,
                 const struct collect_request *request, struct frame *frame)
{
    static struct frame unjoined; /* kept, so that a sample allocates little */
    frame_reset(&unjoined);
    sort_census(now);
    struct spent *threads = memory_new(now->task_count, sizeof *threads);
    frame->interval_s =
        before->taken_ns > 0 ? seconds_of(now->taken_ns - before->taken_ns) : UNKNOWN;
    struct ledger ledger = {now,
                            before,
                            request,
                            frame,
                            &unjoined,
                            frame->interval_s,
                            .exact = now->timed && before->timed,
                            .dmon = getppid(),
                            .processes = memory_new(now->task_count, sizeof(struct process))};
    group_tasks(&ledger, threads);
    mark_followed(&ledger);
    choose_processes(&ledger);
    for (size_t i = 0; i < ledger.count; i++) {
        const struct process *process = &ledger.processes[i];
        if (is_scanner(&ledger, process->tasks))
            continue;
        if ((process->has_rows || process->is_holder) && known(ledger.interval_s))
            add_wait_rows(&ledger, process);
        add_counted_rows(&ledger, process);
    }
    struct table *waits = frame_open_table(&unjoined, &wait_schema);
    waits_sort(waits);
    waits_condense(waits, limits, frame);
    free(ledger.processes);
    free(threads);
}
