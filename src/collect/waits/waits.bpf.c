/* Times each thread's sleeps, from the switch away from it to its waking, and lists all threads.
 * The programs named timed_* run only under --waits, and those named look_* when dmon asks. */
#include "collect/waits/sites.bpf.h"

/* Finding a site takes 3 microseconds, so shorter waits are added up until they reach this, and all
 * go to the site of the last. That picks each site in proportion to its time. */
#define LEAST_PLACED_NS 1000000

INLINE bool awaits_requests(const struct wait_notes *notes)
{
    return !notes->blocked && (notes->call == CALL_ASYNC || notes->call == CALL_POLL);
}

INLINE bool may_be_behind(const struct wait_notes *notes)
{
    return !notes->blocked && (notes->call == CALL_THREAD_LOCK || notes->call == CALL_POLL);
}

/* A sleep that a signal can end is for storage only in AIO, io_uring, FUSE and flock. QEMU waits
 * for its own AIO in poll. */
INLINE bool is_worth_timing(const struct task_struct *task, enum call_kind call)
{
    if (call == CALL_IDLE || (task->flags & (TASK_KERNEL_THREAD | TASK_IO_WORKER)))
        return false;
    if (call != CALL_POLL && call != CALL_THREAD_LOCK)
        return true;
    if (wait_settings.follows_wakers)
        return true;
    const struct async_process *process = call == CALL_POLL ? async_of(task->tgid) : 0;
    return process && process->submitter == task->pid;
}

/* NULL unless it is in a sleep that may be for storage. */
INLINE struct wait_notes *begin_sleep(struct task_struct *task, struct wait_notes *notes)
{
    const __u32 state = task->__state;
    const bool blocked = (state & (STATE_UNINTERRUPTIBLE | STATE_NO_LOAD)) == STATE_UNINTERRUPTIBLE;
    if (!blocked && !(state & STATE_INTERRUPTIBLE))
        return 0;
    const enum call_kind call = call_kind_of(task);
    if (!blocked && !is_worth_timing(task, call))
        return 0;
    if (!notes)
        notes = wait_notes_of(task);
    if (!notes)
        return 0;
    notes->call = call;
    notes->blocked = blocked;
    notes->began_ns = notes->since_ns = bpf_ktime_get_ns();
    if (wait_settings.times && awaits_requests(notes))
        notes->async_ns = async_clock(async_of(task->tgid), notes->since_ns);
    if (notes->lock == 0)
        notes->holder = 0;
    if (call == CALL_FILE_LOCK) {
        const struct file *file = file_in_call(task, call);
        notes->holder =
            holder_of_file((__u64)BPF_CORE_READ(file, f_inode), call_of(task).number == __NR_flock);
    }
    return notes;
}

/* True once there is enough to look up a site for, which `time` then holds. */
INLINE bool gather(struct owed *owed, struct site_time *time)
{
    if (time->ns >= LEAST_PLACED_NS)
        return true;
    owed->ns += time->ns;
    owed->waits += time->waits;
    if (owed->ns < LEAST_PLACED_NS)
        return false;
    *time = (struct site_time){.ns = owed->ns, .waits = owed->waits};
    *owed = (struct owed){0};
    return true;
}

INLINE void extend_streak(struct streak *streak, __u64 ns, __u64 now_ns)
{
    if (!wait_settings.follows_wakers)
        return;
    if (streak->ns == 0)
        streak->start_ns = now_ns - ns;
    streak->ns += ns;
    streak->last_start_ns = now_ns - ns;
    streak->last_end_ns = now_ns;
}

/* Its last wait is known exactly, and the earlier ones are taken as evenly spread. */
INLINE __u64 streak_since(const struct streak *streak, __u64 since_ns)
{
    const __u64 last_ns = time_between(streak->last_start_ns, streak->last_end_ns);
    if (streak->ns == 0)
        return 0;
    if (since_ns <= streak->start_ns)
        return streak->ns;
    if (since_ns >= streak->last_start_ns)
        return time_between(since_ns, streak->last_end_ns);
    const __u64 share = (time_between(since_ns, streak->last_start_ns) << 10) /
                        (time_between(streak->start_ns, streak->last_start_ns) + 1);
    return last_ns + (time_between(last_ns, streak->ns) * share >> 10);
}

/* A wake-up from an interrupt names whichever task was interrupted, so the waker must be in a call
 * that wakes: a futex or a semaphore, or the signal with which PostgreSQL sets a latch. */
INLINE void follow_waker(struct wait_notes *notes, struct scratch *scratch, __u64 now_ns)
{
    struct task_struct *waker = bpf_get_current_task_btf();
    const enum call_kind waking_call = notes->call == CALL_POLL ? CALL_SIGNAL : CALL_THREAD_LOCK;
    const struct wait_notes *its = call_kind_of(waker) == waking_call ? wait_notes_of(waker) : 0;
    const __u64 slept_ns = time_between(notes->began_ns, now_ns);
    const __u64 ns = its ? lesser(streak_since(&its->streak, notes->began_ns), slept_ns) : 0;
    if (!its || ns == 0) {
        notes->streak.ns = 0;
        return;
    }
    scratch->site = its->last_site;
    scratch->site.tid = notes->tid;
    if (!(scratch->site.signs & SIGN_BEHIND)) /* or it names the head of the chain already */
        scratch->site.holder = waker->tgid;
    scratch->site.signs |= SIGN_BEHIND;
    add_time(notes, &scratch->site, &(struct site_time){.ns = ns, .waits = 1});
    notes->last_site = scratch->site;
    extend_streak(&notes->streak, ns, now_ns);
}

/* Counts the sleep in hand up to now. */
INLINE void count_sleep(struct task_struct *task, struct wait_notes *notes, enum caller caller)
{
    const bool has_ended = caller == AT_WAKING;
    const __u64 since_ns = notes->since_ns;
    const __u64 now_ns = bpf_ktime_get_ns();
    notes->since_ns = has_ended ? 0 : now_ns;
    struct site_time time = {.ns = time_between(since_ns, now_ns), .waits = has_ended};
    const struct async_process *async = 0;
    if (awaits_requests(notes)) {
        async = async_of(task->tgid);
        const __u64 clock_ns = async_clock(async, now_ns);
        time.ns = lesser(time.ns, time_between(notes->async_ns, clock_ns));
        notes->async_ns = clock_ns;
        if (async && notes->call == CALL_POLL && async->submitter != task->pid)
            time.ns = 0;
    } else if (may_be_behind(notes)) {
        time.ns = 0;
    }
    struct scratch *scratch = bpf_map_lookup_elem(&wait_scratch, &(__u32){caller});
    if (!scratch || since_ns == 0)
        return;
    if (time.ns == 0) {
        if (wait_settings.follows_wakers && has_ended && may_be_behind(notes))
            follow_waker(notes, scratch, now_ns);
        return;
    }
    const __u64 ns = time.ns;
    if (notes->blocked || async || notes->call == CALL_FILE_LOCK)
        extend_streak(&notes->streak, ns, now_ns);
    else
        notes->streak.ns = 0;
    if (!gather(notes->blocked ? &notes->owed_blocked : &notes->owed_asleep, &time))
        return;
    if (async)
        find_async_site(async, notes, scratch);
    else if (!find_site(task, notes, scratch))
        return;
    if (notes->blocked)
        time.limited_ns = limited_part(task, &scratch->site, since_ns, ns, has_ended);
    if (notes->call == CALL_SYNC || notes->call == CALL_SYNC_ALL ||
        (scratch->site.signs & SIGN_SYNC_FILE)) {
        time.syncs = notes->syncs;
        notes->syncs = 0;
    }
    add_time(notes, &scratch->site, &time);
    notes->last_site = scratch->site;
}

INLINE struct io_counters counters_of(const struct task_io_accounting *io)
{
    return (struct io_counters){io->rchar, io->wchar, io->read_bytes, io->write_bytes,
                                io->cancelled_write_bytes};
}

INLINE void fill_record(struct task_record *record, struct task_struct *task,
                        const struct wait_notes *notes)
{
    const struct task_struct___waits *more = MORE_OF(task);
    __builtin_memset(record, 0, sizeof *record);
    record->born_ns = more->start_boottime;
    record->run_ns = more->se.sum_exec_runtime;
    if (bpf_core_field_exists(more->sched_info.run_delay))
        record->queue_ns = more->sched_info.run_delay;
    record->unplaced_ns = notes->unplaced_ns;
    record->child_faults = more->signal->cmin_flt;
    record->io = counters_of(&task->ioac);
    record->gone_io = counters_of(&more->signal->ioac);
    record->pid = notes->pid;
    record->tid = notes->tid;
    record->ppid = pid_of(task->real_parent);
    record->first_ppid = notes->first_ppid;
    record->global_pid = task->tgid;
    record->kernel_thread = (task->flags & TASK_KERNEL_THREAD) != 0;
    record->ended = more->exit_state != 0;
    record->runs = task->__state == 0;
    __builtin_memcpy(record->name, task->comm, sizeof record->name);
    __builtin_memcpy(record->process_name, task->group_leader->comm, sizeof record->process_name);
}

/* At its very last switch, so that all of its time is in. By then it may have lost its ids. */
static __noinline int leave_record(struct task_struct *task)
{
    struct wait_notes *notes = wait_notes_of(task);
    struct task_record record;
    if (!notes)
        return 0;
    if (notes->syncs > 0 && notes->last_site.call == CALL_SYNC)
        add_time(notes, &notes->last_site, &(struct site_time){.syncs = notes->syncs});
    fill_record(&record, task, notes);
    record.ended_ns = bpf_ktime_get_boot_ns();
    const __u64 key = record.born_ns ^ (__u64)record.tid << 40;
    if (bpf_map_update_elem(&wait_ended, &key, &record, BPF_ANY) != 0)
        count_wait_loss(WAIT_LOSS_TASK);
    return 0;
}

SEC("tp_btf/sched_switch")
int timed_switch(const __u64 *arguments)
{
    const bool is_preempted = (__u8)arguments[0];
    struct task_struct *task = (void *)arguments[1];
    if (is_preempted || task->__state == 0)
        return 0;
    if (task->__state & STATE_DEAD)
        return leave_record(task);
    begin_sleep(task, 0);
    return 0;
}

/* Now and then the wake-up comes before the switch. That wait is too short to matter. */
SEC("tp_btf/sched_waking")
int timed_waking(const __u64 *arguments)
{
    struct task_struct *task = (void *)arguments[0];
    struct wait_notes *notes = wait_notes_of(task);
    if (notes && notes->since_ns != 0)
        count_sleep(task, notes, AT_WAKING);
    return 0;
}

SEC("tp_btf/task_newtask")
int timed_birth(const __u64 *arguments)
{
    struct task_struct *task = (void *)arguments[0];
    const __u32 pid = pid_of(task);
    if (pid == 0)
        return 0;
    struct wait_notes *notes = make_wait_notes(task);
    if (!notes)
        return 0;
    notes->pid = pid;
    notes->tid = tid_of(task);
    notes->first_ppid = pid_of(task->real_parent);
    return 0;
}

/* Each filesystem has a tracepoint of its own. One on the system calls would slow all of them. */
#define COUNT_SYNCS_AT(hook) \
    SEC("raw_tp/" #hook) int timed_##hook(const __u64 *arguments) \
    { \
        struct wait_notes *notes = wait_notes_of(bpf_get_current_task_btf()); \
        (void)arguments; \
        if (notes) \
            notes->syncs++; \
        return 0; \
    }
COUNT_SYNCS_AT(ext4_sync_file_enter)
COUNT_SYNCS_AT(xfs_file_fsync)
COUNT_SYNCS_AT(xfs_dir_fsync)
COUNT_SYNCS_AT(btrfs_sync_file)
COUNT_SYNCS_AT(btrfs_sync_file_enter)

INLINE void look_once(struct task_struct *task, struct wait_notes *notes)
{
    struct scratch *scratch = bpf_map_lookup_elem(&wait_scratch, &(__u32){IN_ITERATOR});
    if (!scratch || !begin_sleep(task, notes) || may_be_behind(notes))
        return;
    if (!find_site(task, notes, scratch))
        return;
    scratch->site.signs |= SIGN_LOOKED;
    add_time(notes, &scratch->site, &(struct site_time){0});
}

/* A wait that has not ended has had no wake-up, so it is counted here. */
SEC("iter/task")
int look_at_tasks(const struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    if (!task)
        return 0;
    struct wait_notes *notes = make_wait_notes(task);
    if (!notes)
        return 0;
    const bool is_new = notes->tid == 0;
    notes->pid = pid_of(task);
    notes->tid = tid_of(task);
    if (!wait_settings.times || is_new)
        look_once(task, notes);
    else if (notes->since_ns != 0 && task->__state != 0)
        count_sleep(task, notes, IN_ITERATOR);
    struct scratch *scratch = bpf_map_lookup_elem(&wait_scratch, &(__u32){IN_ITERATOR});
    if (!scratch)
        return 0;
    fill_record(&scratch->record, task, notes);
    bpf_seq_write(context->meta->seq, &scratch->record, sizeof scratch->record);
    return 0;
}

MAP(wait_symbol, BPF_MAP_TYPE_ARRAY, __u32, char[SYMBOL_BYTES], 1, 0);

/* The kernel names a frame's function. /proc/kallsyms takes 50 ms to read, and hides its addresses
 * from the service. */
SEC("raw_tp")
int look_up_symbol(const __u64 *arguments)
{
    char *symbol = bpf_map_lookup_elem(&wait_symbol, &(__u32){0});
    __u64 address = arguments[0];
    if (!symbol)
        return 0;
    return bpf_snprintf(symbol, SYMBOL_BYTES, (const char *)wait_settings.symbol_format, &address,
                        sizeof address) > 0;
}

/* tp_btf programs need a licence that is compatible with the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";
