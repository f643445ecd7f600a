#include "why/user_totals.h"

#include <stdlib.h>

#include "util/text.h"
#include "why/account.h"
#include "why/advice.h"
#include "why/load.h"
#include "why/process_facts.h"

/* A second of waiting counts as much as a quick disk moves in one. */
#define KIB_PER_WAITED_S (100 * 1024.0)

static double weight_of(const struct user_total *user)
{
    return user_moved_kib(user) + user->dirtied_kib +
           KIB_PER_WAITED_S * (user->waited_s + user->caused_s) + 1024 * user->refusals;
}

/* Without room, it is added to the least of its name, or replaces the least of all. */
static struct user_total *place_of_user(struct user_totals *totals, const char *command, double pid)
{
    struct user_total *least = NULL;
    struct user_total *namesake = NULL;
    char name[sizeof least->command];
    text_copy(name, sizeof name, command);
    for (size_t i = 0; i < totals->user_count; i++)
        if (or_zero(totals->users[i].pid) == or_zero(pid) &&
            text_equal(totals->users[i].command, name))
            return &totals->users[i];
    for (size_t i = 0; i < totals->user_count; i++) {
        struct user_total *user = &totals->users[i];
        const bool same_name = text_equal(user->command, name);
        if (same_name && (namesake == NULL || weight_of(user) < weight_of(namesake)))
            namesake = user;
        if (least == NULL || weight_of(user) < weight_of(least))
            least = user;
    }
    if (totals->user_count < MOST_USERS_KEPT || least == NULL) {
        least = ARRAY_PUSH(totals->users, totals->user_count, totals->user_capacity);
    } else if (namesake != NULL) {
        namesake->pid = pid;
        namesake->processes = UNKNOWN; /* it may have been here before */
        return namesake;
    }
    *least = (struct user_total){.pid = pid, .processes = known(pid) ? 1 : UNKNOWN};
    text_copy(least->command, sizeof least->command, name);
    text_copy(least->name, sizeof least->name, command);
    return least;
}

static void identify(struct user_total *user, const struct process_row *process,
                     const struct frame *frame)
{
    if (process->parent != NULL)
        text_copy(user->parent, sizeof user->parent, process->parent);
    if (process->started_by != NULL)
        text_copy(user->started_by, sizeof user->started_by, process->started_by);
    if (process->cgroup != NULL && !text_equal(process->cgroup, "/"))
        text_copy_elided(user->cgroup, sizeof user->cgroup, process->cgroup);
    user->is_kernel |= process_is_kernel(process);
    user->can_be_limited = user->can_be_limited || advice_can_limit(frame, process->cgroup);
    /* init starts a service's main process, and a server forks helpers of its own name. */
    user->is_server |= text_has_word("systemd init", ' ', text_or(process->parent, "?")) ||
                       text_equal(user->parent, user->command);
}

static void take_process(struct user_totals *totals, const struct device_use *use,
                         const struct frame *frame)
{
    const struct process_row *process = use->process;
    const double seconds = or_zero(process->interval_s);
    struct user_total *user = place_of_user(totals, process->command, process->pid);
    if (process->cmdline != NULL)
        process_name_with_role(process, user->name, sizeof user->name);
    identify(user, process, frame);
    user->seconds += seconds;
    user->read_kib += use->reads ? or_zero(process->read_kib_s) * seconds : 0;
    user->write_kib += use->writes ? process_written_kib_s(process) * seconds : 0;
    user->dirtied_kib += use->writes ? process_kept_kib_s(process) * seconds : 0;
    user->refusals += or_zero(process->refusals_s) * seconds;
    user->is_over_quota |= process->over_quota_s > 0;
    if (process->refused_on != NULL)
        text_copy_elided(user->refused_on, sizeof user->refused_on, process->refused_on);
    user->waited_s += process_waiting_share(process) * seconds;
}

static double file_weight(const struct file_total *file)
{
    return file->moved_kib + KIB_PER_WAITED_S * file->waited_s;
}

static struct file_total *place_of_file(struct user_totals *totals, const char *path,
                                        const char *command)
{
    struct file_total *least = NULL;
    char name[sizeof least->path];
    text_copy_elided(name, sizeof name, path);
    for (size_t i = 0; i < totals->file_count; i++) {
        struct file_total *file = &totals->files[i];
        if (text_equal(file->path, name) && text_equal(file->command, command))
            return file;
        if (least == NULL || file_weight(file) < file_weight(least))
            least = file;
    }
    if (totals->file_count < MOST_FILES_KEPT || least == NULL)
        least = ARRAY_PUSH(totals->files, totals->file_count, totals->file_capacity);
    *least = (struct file_total){.pid = UNKNOWN};
    text_copy(least->path, sizeof least->path, name);
    text_copy(least->command, sizeof least->command, command);
    return least;
}

static void take_file(struct user_totals *totals, const struct active_file_row *row)
{
    if (row->path == NULL || row->path[0] == '(' || row->command == NULL)
        return;
    const double seconds = or_zero(row->interval_s);
    const double written = max_known(row->write_kib_s, row->dirtied_kib_s);
    const double kib_s = known(row->read_kib_s) ? row->read_kib_s + written : row->advance_kib_s;
    struct file_total *file = place_of_file(totals, row->path, row->command);
    /* Its user is the one of the sample in which it moved most. */
    if (!(kib_s * seconds < file->moved_kib / 8))
        file->pid = row->pid;
    file->moved_kib += or_zero(kib_s) * seconds;
    file->passes += or_zero(ratio(1024 * row->fetched_kib_s * seconds, row->size_bytes));
}

void user_totals_take(struct user_totals *totals, const struct device_use *use,
                      const struct frame *frame)
{
    if (use->process != NULL)
        take_process(totals, use, frame);
    else
        take_file(totals, use->file);
}

struct user_total *user_totals_of(struct user_totals *totals, const struct member *member)
{
    return place_of_user(totals, text_or(member->command, member->name), member->pid);
}

static void take_waits_of(struct user_totals *totals, struct user_total *user,
                          const struct frame *frame)
{
    const struct wait_list waits = waits_of(frame);
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait_row *wait = &waits.at[i];
        user->holds_lock |= wait->waits_for_pid == user->pid;
        if (!wait_is_of(wait, user->pid, user->command) || wait->file == NULL ||
            !wait_is_storage(wait->kind))
            continue;
        struct file_total *file = place_of_file(totals, wait->file, user->command);
        const double waited_s = or_zero(wait->threads * wait->interval_s);
        /* A file that several use is its waiter's more than its mover's. */
        if (waited_s >= file->waited_s * SMALL_SHARE)
            file->pid = user->pid;
        file->waited_s += waited_s;
    }
}

void user_totals_take_member(struct user_totals *totals, const struct parties *parties,
                             const struct member *member)
{
    const struct activity *does = &member->does;
    const struct requests requests = activity_requests(does);
    const double seconds = parties->row->interval_s;
    struct user_total *user = user_totals_of(totals, member);
    if (member->process != NULL && member->process->cmdline != NULL)
        text_copy(user->name, sizeof user->name, member->name);
    if (member->process != NULL)
        identify(user, member->process, parties->frame);
    user->is_unnamed = member->command == NULL;
    user->is_server |= does->threads > SERIAL_DEPTH;
    user->seconds += seconds;
    user->read_kib += does->op[OP_READ].kib_s * seconds;
    user->write_kib += does->op[OP_WRITE].kib_s * seconds;
    user->requests += requests.per_s * seconds;
    user->request_s += requests.in_flight * seconds;
    user->waited_s += activity_waiting(does) * seconds;
    user->working_s += does->working * seconds;
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        user->class_s[kind] += does->waits[kind] * seconds;
    take_waits_of(totals, user, parties->frame);
}

void user_totals_take_share(struct user_totals *totals, const struct share_row *share)
{
    const double seconds = or_zero(share->interval_s);
    struct user_total *user = place_of_user(totals, text_or(share->command, ""), share->pid);
    user->seconds += seconds;
    user->read_kib += or_zero(share->read_kib_s) * seconds;
    user->write_kib += or_zero(share->write_kib_s) * seconds;
    user->dirtied_kib += or_zero(share->write_kib_s) * seconds;
}

static int heavier_first(const void *left, const void *right)
{
    const struct user_total *a = left;
    const struct user_total *b = right;
    /* A program is described by its first, and a sum of processes has no description. */
    const double keys[][2] = {{known(a->pid), known(b->pid)},
                              {weight_of(a), weight_of(b)},
                              {or_zero(b->pid), or_zero(a->pid)}};
    return larger_first(keys, COUNT_OF(keys));
}

/* One that harms the others of its name is not of their job. Processes that a recording has added
 * up have no cgroup, and no depth of their own. */
static bool do_one_job(const struct user_total *a, const struct user_total *b)
{
    const double least_kib = LARGE_KIB / UNLIKE_FACTOR;
    const bool is_refused_elsewhere =
        a->refusals > 0 && b->refusals > 0 && !text_equal(a->refused_on, b->refused_on);
    if (!text_equal(a->name, b->name) || is_refused_elsewhere ||
        (a->caused_s > a->lost_s) != (b->caused_s > b->lost_s) ||
        !are_alike(max_known(least_kib, user_request_kib(a)),
                   max_known(least_kib, user_request_kib(b)), UNLIKE_FACTOR))
        return false;
    if (!known(a->pid) || !known(b->pid))
        return true;
    return text_equal(a->cgroup, b->cgroup) &&
           are_alike(max_known(1, ratio(a->request_s, a->seconds)),
                     max_known(1, ratio(b->request_s, b->seconds)), UNLIKE_FACTOR);
}

static void add_to_program(struct user_total *program, const struct user_total *user)
{
    program->processes += user->processes;
    program->seconds += user->seconds;
    program->read_kib += user->read_kib;
    program->write_kib += user->write_kib;
    program->dirtied_kib += user->dirtied_kib;
    program->requests += user->requests;
    program->request_s += user->request_s;
    if (program->refusals == 0)
        text_copy(program->refused_on, sizeof program->refused_on, user->refused_on);
    program->refusals += user->refusals;
    program->is_over_quota |= user->is_over_quota;
    program->waited_s += user->waited_s;
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        program->class_s[kind] += user->class_s[kind];
    program->working_s += user->working_s;
    program->lost_s += user->lost_s;
    program->caused_s += user->caused_s;
    program->held_s += user->held_s;
    program->now.weighted += user->now.weighted;
    program->now.weight += user->now.weight;
    program->usual.weighted += user->usual.weighted;
    program->usual.weight += user->usual.weight;
    program->holds_lock |= user->holds_lock;
    if (user->blamed_s == 0)
        return;
    if (program->blamed_s == 0 || user->first_blamed.ns < program->first_blamed.ns)
        program->first_blamed = user->first_blamed;
    if (user->last_blamed.ns > program->last_blamed.ns)
        program->last_blamed = user->last_blamed;
    program->blamed_s = min_known(program->blamed_s + user->blamed_s,
                                  seconds_of(program->last_blamed.ns - program->first_blamed.ns));
}

void user_totals_group(struct user_totals *totals, struct programs_seen *programs)
{
    programs->count = 0;
    if (totals->user_count > 1)
        qsort(totals->users, totals->user_count, sizeof *totals->users, heavier_first);
    for (size_t i = 0; i < totals->user_count; i++) {
        struct user_total *user = &totals->users[i];
        user->program = 0;
        while (user->program < programs->count && !do_one_job(&programs->at[user->program], user))
            user->program++;
        if (user->program < programs->count)
            add_to_program(&programs->at[user->program], user);
        else
            programs->at[programs->count++] = *user;
    }
}

/* A process that is no longer kept is known by its name alone. A file's writeback that has no owner
 * is listed under whoever carried it out, so there only the amounts can tell. */
static bool is_file_of(const struct user_totals *totals, const struct file_total *file,
                       const struct user_total *program)
{
    if (program->is_unnamed)
        return text_equal(program->name, WRITEBACK_PARTY) &&
               are_alike(file->moved_kib, program->write_kib, 2);
    for (size_t i = 0; i < totals->user_count; i++)
        if (totals->users[i].pid == file->pid)
            return totals->users[i].program == program->program;
    return text_equal(file->command, program->command);
}

const struct file_total *user_totals_file_of(const struct user_totals *totals,
                                             const struct user_total *program, bool *has_others)
{
    const struct file_total *best = NULL;
    struct file_total all = {.moved_kib = 0};
    size_t count = 0;
    for (size_t i = 0; i < totals->file_count; i++) {
        const struct file_total *file = &totals->files[i];
        if (!is_file_of(totals, file, program))
            continue;
        count++;
        all.moved_kib += file->moved_kib;
        all.waited_s += file->waited_s;
        if (best == NULL || file_weight(file) > file_weight(best))
            best = file;
    }
    /* Without tracing, a file that is read at given offsets shows no rate. */
    *has_others = false;
    if (count <= 1 && (best == NULL || file_weight(best) == 0))
        return best;
    /* By its waits where those have files, since files that found no room are missing here. */
    const double share =
        all.waited_s > 0
            ? best->waited_s / max_known(all.waited_s, program->waited_s)
            : ratio(best->moved_kib, max_known(all.moved_kib, user_moved_kib(program)));
    *has_others = count > 1 && share < 1 - LEAST_LOST_SHARE;
    return share >= SMALL_SHARE ? best : NULL;
}

void user_totals_free(struct user_totals *totals)
{
    free(totals->users);
    free(totals->files);
    *totals = (struct user_totals){0};
}
