#include "why/gather.h"

#include "model/shares.h"
#include "model/tables/owners.h"
#include "util/text.h"
#include "why/account.h"
#include "why/holders.h"
#include "why/load.h"
#include "why/parameters.h"
#include "why/process_facts.h"
#include "why/stacks.h"
#include "why/stand_ins.h"

static struct member *member_of(struct parties *parties, double pid, const char *command,
                                const char *unnamed)
{
    for (size_t i = parties->member_count; i-- > 0;) {
        struct member *member = &parties->members[i];
        if (or_zero(member->pid) == or_zero(pid) &&
            text_equal(text_or(member->command, member->name), text_or(command, unnamed)))
            return member;
    }
    struct member *member =
        ARRAY_PUSH(parties->members, parties->member_count, parties->member_capacity);
    *member = (struct member){process_find(parties->frame, pid), command, .pid = pid,
                              .holder_pid = UNKNOWN};
    if (member->process != NULL && text_equal(member->process->command, text_or(command, "")))
        process_name_with_role(member->process, member->name, sizeof member->name);
    else
        text_copy(member->name, sizeof member->name, text_or(command, unnamed));
    return member;
}

static void take_owners(struct parties *parties)
{
    static const char *const unowned[] = {
        [WORK_OWN] = "unseen programs", [WORK_WRITEBACK] = WRITEBACK_PARTY,
        [WORK_JOURNAL] = JOURNAL_PARTY, [WORK_METADATA] = "metadata",
        [WORK_DISCARD] = "discards",    [WORK_SWAP] = "swapping",
        [WORK_KERNEL] = "the kernel",   [WORK_UNKNOWN] = "requests of unknown origin"};
    const struct table *owners = frame_table(parties->frame, &owner_schema);
    for (size_t i = 0; i < owners->count; i++) {
        const struct owner_row *owner = table_row(owners, i);
        if (!text_equal(text_or(owner->device, ""), parties->row->device))
            continue;
        const bool is_named = owner->command != NULL && !text_equal(owner->command, REST_NAME);
        const enum work work = !is_named && owner->op == OP_FLUSH ? WORK_JOURNAL : owner->work;
        struct activity *does =
            &member_of(parties, owner->pid, is_named ? owner->command : NULL, unowned[work])->does;
        requests_add(&does->op[owner->op],
                     (struct requests){or_zero(owner->requests_s), or_zero(owner->kib_s),
                                       or_zero(owner->requests_s * owner->op_ms) / 1000,
                                       or_zero(owner->device_pct) / 100});
        does->device_share += or_zero(owner->device_pct) / 100;
        does->work_share[work] += or_zero(owner->device_pct) / 100;
        parties->is_timed = true;
    }
}

/* Untraced, only a process's bytes are known. It gets that share of the device's requests. */
static void take_mover(struct parties *parties, struct member *member, enum op op, double kib_s)
{
    const struct op_figures *all = &parties->row->op[op];
    const double share = min_known(1, or_zero(ratio(kib_s, all->kib_s)));
    member->does.op[op] =
        (struct requests){share * or_zero(all->per_s), or_zero(kib_s), share * in_flight(all), 0};
}

static void take_movers(struct parties *parties, struct device_users *users)
{
    const struct frame *frame = parties->frame;
    const struct disk_row *row = parties->row;
    const bool has_processes = frame_current_table(frame, &process_schema)->count > 0;
    for (size_t i = 0; !has_processes && i < row->share_count; i++) {
        const struct share_row *share = share_of(frame, row, i);
        struct member *member = member_of(parties, share->pid, text_or(share->command, "?"), NULL);
        take_mover(parties, member, OP_READ, share->read_kib_s);
        take_mover(parties, member, OP_WRITE, share->write_kib_s);
    }
    const struct device_use *use = has_processes ? device_users_of(users, row) : NULL;
    for (; use != NULL; use = use->next) {
        const struct process_row *process = use->process;
        if (process == NULL || process_is_kernel(process))
            continue;
        struct member *member = member_of(parties, process->pid, process->command, NULL);
        take_mover(parties, member, OP_READ, use->reads ? process->read_kib_s : 0);
        take_mover(parties, member, OP_WRITE, use->writes ? process_written_kib_s(process) : 0);
    }
}

/* A wait without a device is here if the process is, by its requests or its open files. */
static bool is_here(const struct parties *parties, const struct wait_row *wait)
{
    if (wait->device != NULL) {
        const struct disk_row *row = frame_find(parties->frame, wait->device);
        return row != NULL && layer_that_limits(parties->frame, row) == parties->row;
    }
    for (size_t i = 0; wait->kind != WAIT_REMOTE && i < parties->member_count; i++)
        if (wait_is_of(wait, parties->members[i].pid, parties->members[i].command))
            return true;
    return false;
}

/* A server's process that waits behind another of that server waits for what that one waits for.
 * Behind another program it waits for a lock, but only so far as the holder waits for storage. */
static void take_lock_wait(struct parties *parties, const struct wait_row *wait)
{
    struct holder holder;
    if (!holder_find(parties->frame, wait, &holder))
        return;
    for (size_t i = 0; i < holder.count; i++) {
        const struct wait_row *held_by = &holder.waits[i];
        if (!is_here(parties, held_by))
            continue;
        struct member *member = member_of(parties, wait->pid, wait->command, NULL);
        const double share = held_by->threads / holder.waiting;
        if (holder.is_of_same_server) {
            member->does.waits[held_by->kind] += share * wait->threads;
            continue;
        }
        const double threads =
            share * min_known(wait->threads, holder.waiting * max_known(1, wait->threads));
        if (threads > member->does.waits[WAIT_LOCK])
            member->holder_pid = held_by->pid;
        member->does.waits[WAIT_LOCK] += threads;
    }
}

static void take_waits(struct parties *parties)
{
    const struct wait_list waits = waits_of(parties->frame);
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait_row *wait = &waits.at[i];
        if (!wait_is_a_programs(wait) || !wait_is_storage(wait->kind))
            continue;
        if (wait->kind == WAIT_LOCK) {
            take_lock_wait(parties, wait);
        } else if (is_here(parties, wait)) {
            struct activity *does = &member_of(parties, wait->pid, wait->command, NULL)->does;
            does->waits[wait->kind] += wait->threads;
        }
    }
    for (size_t m = 0; m < parties->member_count; m++) {
        struct member *member = &parties->members[m];
        if (!(activity_waiting(&member->does) > 0))
            continue;
        for (size_t i = 0; i < waits.count; i++) {
            const struct wait_row *wait = &waits.at[i];
            if (!wait_is_of(wait, member->pid, member->command))
                continue;
            member->does.threads += wait->threads;
            member->does.working += wait_is_work(wait->kind) ? wait->threads : 0;
        }
    }
}

/* Processes that a recording has added up have no cgroup, and neither has one that ended unseen. */
static bool may_share_cgroup(const struct member *a, const struct member *b)
{
    return a->process == NULL || b->process == NULL ||
           text_equal(text_or(a->process->cgroup, ""), text_or(b->process->cgroup, ""));
}

/* The sum of many processes is no deeper a load than one of them. */
static double depth_of(const struct member *member, const struct member *other)
{
    const double depth = activity_requests(&member->does).in_flight;
    const double others_depth = activity_requests(&other->does).in_flight;
    return max_known(1, known(member->pid) ? depth : min_known(depth, others_depth));
}

/* One that has too few requests to judge by goes with any of its name. */
static bool do_one_job(const struct member *a, const struct member *b)
{
    if (!text_equal(a->name, b->name) || !may_share_cgroup(a, b))
        return false;
    const struct requests first = activity_requests(&a->does);
    const struct requests second = activity_requests(&b->does);
    if (first.per_s == 0 || second.per_s == 0)
        return true;
    return are_alike(max_known(LARGE_KIB / UNLIKE_FACTOR, requests_size_kib(first)),
                     max_known(LARGE_KIB / UNLIKE_FACTOR, requests_size_kib(second)),
                     UNLIKE_FACTOR) &&
           are_alike(depth_of(a, b), depth_of(b, a), UNLIKE_FACTOR);
}

static void form_parties(struct parties *parties)
{
    for (size_t i = 0; i < parties->member_count; i++) {
        struct member *member = &parties->members[i];
        member->party = 0;
        while (member->party < parties->count &&
               !do_one_job(parties->at[member->party].first, member))
            member->party++;
        if (member->party == parties->count)
            *ARRAY_PUSH(parties->at, parties->count, parties->capacity) =
                (struct party){.first = member};
        struct party *party = &parties->at[member->party];
        activity_add(&party->does, &member->does);
        if (known(member->pid))
            party->most_waiting = max_known(party->most_waiting, activity_waiting(&member->does));
    }
}

void gather_parties(struct parties *parties, struct device_users *users, const struct disk_row *row,
                    bool stands_in)
{
    const struct frame *frame = users->frame;
    parties->frame = frame;
    parties->row = row;
    parties->member_count = parties->count = 0;
    parties->is_timed = false;
    parties->sees_waits = waits_are_timed(frame);
    take_owners(parties);
    if (!parties->is_timed)
        take_movers(parties, users);
    take_waits(parties);
    if (stands_in)
        stand_ins_add(parties);
    form_parties(parties);
}
