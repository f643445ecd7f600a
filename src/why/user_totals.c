#include "why/user_totals.h"

#include <stdlib.h>

#include "util/text.h"
#include "why/advice.h"
#include "why/load.h"

enum { KTHREADD = 2 };

/* Processes of one name that differ more than this do different jobs. */
#define LIKE_SIZE_FACTOR 4.0
#define LIKE_RATE_FACTOR 8.0
#define LEAST_FILE_SHARE 0.1
#define LEAST_SOLE_FILE_SHARE 0.8

/* Its own writes that ended, as far as that is known. */
static double written_kib_s(const struct process_row *process)
{
    if (process->traced && known(process->owed_kib_s))
        return process->owed_kib_s;
    return max_known(process_kept_kib_s(process),
                     max_known(process->writeback_kib_s, process->owed_kib_s));
}

/* Nobody waits for writeback in the background. For other requests someone does, also where no look
 * finds it, as in io_getevents or in a process of a few milliseconds. */
double process_waiting_share(const struct process_row *process, const struct disk_row *total)
{
    const double written = written_kib_s(process);
    const bool may_be_writeback = total == NULL || !(total->machine.written_kib_s < written / 2);
    const bool awaits = process->read_kib_s >= written || process->syncs_s > 0 || !may_be_writeback;
    const double in_requests = awaits ? or_zero(process->ops_s * process->op_ms) / 1000 : 0;
    return max_known(process->wait_pct / 100, min_known(1, in_requests));
}

static bool is_kernel_name(const char *command)
{
    return text_after(command, "kworker/") != NULL || text_after(command, "jbd2/") != NULL;
}

bool process_is_kernel(const struct process_row *process)
{
    const bool has_no_line = process->cmdline == NULL;
    return (process->ppid == KTHREADD && has_no_line) ||
           is_kernel_name(text_or(process->command, ""));
}

/* A server's helper calls itself "SERVER: ROLE". Those that serve a client add more, which changes
 * with each request. */
static void name_with_role(const struct process_row *process, char *name, size_t size)
{
    const char *rest = text_after(text_or(process->cmdline, ""), process->command);
    const bool has_role = rest != NULL && text_after(rest, ": ") != NULL;
    size_t words = 0;
    for (const char *at = rest; has_role && (at = strchr(at + 1, ' ')) != NULL;)
        words++;
    const bool is_short = words <= 3 && strpbrk(text_or(rest, ""), "[(") == NULL;
    text_copy(name, size, has_role && is_short ? process->cmdline : process->command);
}

static double weight_of(const struct user_total *user)
{
    return user_moved_kib(user) + user->dirtied_kib + 1024 * (user->waited_s + user->refusals);
}

/* Without room, it is added to the least of its name, or replaces the least of all. */
static struct user_total *place_of_user(struct user_totals *totals, const char *command, double pid)
{
    struct user_total *least = NULL;
    struct user_total *namesake = NULL;
    char name[sizeof least->command];
    text_copy(name, sizeof name, command);
    for (size_t i = 0; i < totals->user_count; i++) {
        struct user_total *user = &totals->users[i];
        const bool same_name = text_equal(user->command, name);
        if (same_name && or_zero(user->pid) == or_zero(pid))
            return user;
        if (same_name && (namesake == NULL || weight_of(user) < weight_of(namesake)))
            namesake = user;
        if (least == NULL || weight_of(user) < weight_of(least))
            least = user;
    }
    if (totals->user_count < MOST_USERS_KEPT || least == NULL) {
        least = ARRAY_PUSH(totals->users, totals->user_count, totals->user_capacity);
    } else if (namesake != NULL) {
        namesake->pid = pid;
        namesake->processes++;
        return namesake;
    }
    *least = (struct user_total){.pid = pid, .processes = 1, .is_kernel = is_kernel_name(name)};
    text_copy(least->command, sizeof least->command, name);
    text_copy(least->name, sizeof least->name, command);
    return least;
}

static void take_process(struct user_totals *totals, const struct device_use *use,
                         const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    const struct process_row *process = use->process;
    const double seconds = or_zero(process->interval_s);
    const char *waiting_on = text_or(process->waiting_on, "");
    struct user_total *user = place_of_user(totals, process->command, process->pid);
    if (process->cmdline != NULL)
        name_with_role(process, user->name, sizeof user->name);
    if (process->parent != NULL)
        text_copy(user->parent, sizeof user->parent, process->parent);
    if (process->cgroup != NULL && !text_equal(process->cgroup, "/"))
        text_copy_elided(user->cgroup, sizeof user->cgroup, process->cgroup);
    user->is_kernel |= process_is_kernel(process);
    user->can_be_limited |= advice_can_limit(frame, process->cgroup);
    user->seconds += seconds;
    user->read_kib += use->reads ? or_zero(process->read_kib_s) * seconds : 0;
    user->write_kib += use->writes ? written_kib_s(process) * seconds : 0;
    user->dirtied_kib += use->writes ? process_kept_kib_s(process) * seconds : 0;
    user->requests += or_zero(process->ops_s) * seconds;
    user->request_s += or_zero(process->ops_s * process->op_ms) / 1000 * seconds;
    user->syncs += or_zero(process->syncs_s) * seconds;
    user->refusals += or_zero(process->refusals_s) * seconds;
    user->waited_s += process_waiting_share(process, total) * seconds;
    if (known(process->wait_pct) || known(process->ops_s))
        user->wait_known_s += seconds;
    else if (process->waiting_on != NULL)
        user->glimpsed_s += seconds;
    user->metadata_s += text_equal(waiting_on, WAITING_METADATA) ? seconds : 0;
    user->fault_s +=
        text_equal(waiting_on, WAITING_FAULT) || text_equal(waiting_on, WAITING_SWAP) ? seconds : 0;
}

/* A second of syncing counts as much as a quick disk moves in one. */
static double file_weight(const struct file_total *file)
{
    return file->moved_kib + 100 * 1024 * file->sync_s;
}

static struct file_total *place_of_file(struct user_totals *totals, const char *path)
{
    struct file_total *least = NULL;
    char name[sizeof least->path];
    text_copy_elided(name, sizeof name, path);
    for (size_t i = 0; i < totals->file_count; i++) {
        struct file_total *file = &totals->files[i];
        if (text_equal(file->path, name))
            return file;
        if (least == NULL || file_weight(file) < file_weight(least))
            least = file;
    }
    if (totals->file_count < MOST_FILES_KEPT || least == NULL)
        least = ARRAY_PUSH(totals->files, totals->file_count, totals->file_capacity);
    *least = (struct file_total){.size_kib = UNKNOWN};
    text_copy(least->path, sizeof least->path, name);
    return least;
}

static void take_file(struct user_totals *totals, const struct active_file_row *row)
{
    if (row->path == NULL || row->path[0] == '(' || row->command == NULL)
        return;
    const double seconds = or_zero(row->interval_s);
    const double written = max_known(row->write_kib_s, row->dirtied_kib_s);
    const double kib_s = known(row->read_kib_s) ? row->read_kib_s + written : row->advance_kib_s;
    struct file_total *file = place_of_file(totals, row->path);
    /* Its user is the one of the sample in which it moved most. */
    if (!(kib_s * seconds < file->moved_kib / 8)) {
        text_copy(file->command, sizeof file->command, row->command);
        file->pid = row->pid;
    }
    file->moved_kib += or_zero(kib_s) * seconds;
    file->sync_s += or_zero(row->syncs_s * row->sync_ms) / 1000 * seconds;
    file->fetched_kib += or_zero(row->fetched_kib_s) * seconds;
    file->size_kib = max_known(file->size_kib, row->size_bytes / 1024);
}

void user_totals_take(struct user_totals *totals, const struct device_use *use,
                      const struct frame *frame)
{
    if (use->process != NULL)
        take_process(totals, use, frame);
    else
        take_file(totals, use->file);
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
    const double keys[][2] = {{weight_of(a), weight_of(b)}, {or_zero(b->pid), or_zero(a->pid)}};
    return larger_first(keys, COUNT_OF(keys));
}

static bool do_one_job(const struct user_total *a, const struct user_total *b)
{
    return text_equal(a->name, b->name) && text_equal(a->cgroup, b->cgroup) &&
           are_alike(user_request_kib(a), user_request_kib(b), LIKE_SIZE_FACTOR) &&
           are_alike(ratio(user_moved_kib(a), a->seconds), ratio(user_moved_kib(b), b->seconds),
                     LIKE_RATE_FACTOR);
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
    program->syncs += user->syncs;
    program->refusals += user->refusals;
    program->waited_s += user->waited_s;
    program->glimpsed_s += user->glimpsed_s;
    program->wait_known_s += user->wait_known_s;
    program->metadata_s += user->metadata_s;
    program->fault_s += user->fault_s;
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

/* A process that is no longer kept is known by its name alone. */
static bool is_file_of(const struct user_totals *totals, const struct file_total *file,
                       const struct user_total *program)
{
    for (size_t i = 0; i < totals->user_count; i++)
        if (totals->users[i].pid == file->pid)
            return totals->users[i].program == program->program;
    return text_equal(file->command, program->command);
}

const struct file_total *user_totals_file_of(const struct user_totals *totals,
                                             const struct user_total *program)
{
    const struct file_total *best = NULL;
    size_t count = 0;
    for (size_t i = 0; i < totals->file_count; i++) {
        const struct file_total *file = &totals->files[i];
        if (!is_file_of(totals, file, program))
            continue;
        count++;
        if (best == NULL || file_weight(file) > file_weight(best))
            best = file;
    }
    /* Without tracing, a file that is read at given offsets shows no rate. */
    const bool is_only_one = count == 1 && program->requests == 0;
    if (best == NULL || is_only_one)
        return best;
    const double least_kib = LEAST_FILE_SHARE * user_moved_kib(program);
    return file_weight(best) > 0 && file_weight(best) >= least_kib ? best : NULL;
}

bool user_totals_has_other_files(const struct user_totals *totals, const struct user_total *program,
                                 const struct file_total *file)
{
    size_t count = 0;
    double moved_kib = 0;
    for (size_t i = 0; i < totals->file_count; i++)
        if (is_file_of(totals, &totals->files[i], program)) {
            count++;
            moved_kib += totals->files[i].moved_kib;
        }
    const double all_kib = max_known(moved_kib, user_moved_kib(program));
    return count > 1 && file->moved_kib < LEAST_SOLE_FILE_SHARE * all_kib;
}

void user_totals_free(struct user_totals *totals)
{
    free(totals->users);
    free(totals->files);
    *totals = (struct user_totals){0};
}
