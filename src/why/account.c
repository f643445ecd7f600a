#include "why/account.h"

#include "util/text.h"
#include "why/parameters.h"
#include "why/process_facts.h"

enum { MOST_ACCOUNTS = 256 };

bool waits_are_timed(const struct frame *frame)
{
    const struct table *waits = frame_current_table(frame, &wait_schema);
    return waits->count > 0 && ((const struct wait_row *)waits->rows)->exact;
}

bool waits_are_seen(const struct frame *frame)
{
    const struct table *processes = frame_current_table(frame, &process_schema);
    bool is_seen = frame_current_table(frame, &wait_schema)->count > 0;
    for (size_t i = 0; i < processes->count && !is_seen; i++)
        is_seen = known(((const struct process_row *)table_row(processes, i))->wait_pct);
    return is_seen;
}

static struct wait_row wait_of_process(const struct process_row *process)
{
    struct wait_row wait = {.time = process->time,
                            .interval_s = process->interval_s,
                            .pid = process->pid,
                            .command = process->command,
                            .kind =
                                process->write_kib_s > process->read_kib_s ? WAIT_WRITE : WAIT_READ,
                            .device = process->traced ? process->device : process->waiting_device,
                            .waits_for_pid = UNKNOWN,
                            .threads = process_waiting_share(process),
                            .waits_s = UNKNOWN,
                            .kernel_thread = process_is_kernel(process),
                            .own = process->own};
    for (enum wait_class kind = 0; process->waiting_on != NULL && kind < WAIT_CLASSES; kind++)
        if (text_equal(process->waiting_on, wait_class_phrases[kind]))
            wait.kind = kind;
    return wait;
}

struct wait_list waits_of(const struct frame *frame)
{
    static struct wait_row *derived;
    static size_t capacity;
    const struct table *waits = frame_current_table(frame, &wait_schema);
    if (waits->count > 0)
        return (struct wait_list){waits->rows, waits->count};
    const struct table *processes = frame_current_table(frame, &process_schema);
    derived = memory_grow(derived, &capacity, processes->count, sizeof *derived);
    for (size_t i = 0; i < processes->count; i++)
        derived[i] = wait_of_process(table_row(processes, i));
    return (struct wait_list){derived, processes->count};
}

bool wait_is_a_programs(const struct wait_row *wait)
{
    return !wait->kernel_thread && !wait->own && wait->command != NULL && wait->threads > 0;
}

bool wait_is_of(const struct wait_row *wait, double pid, const char *command)
{
    if (known(pid) || known(wait->pid))
        return wait->pid == pid;
    return command != NULL && text_equal(text_or(wait->command, ""), command);
}

bool wait_is_work(enum wait_class kind)
{
    return kind == WAIT_CPU || kind == WAIT_CPU_QUEUE || wait_is_storage(kind);
}

double account_storage_s(const struct program_account *account)
{
    double seconds = 0;
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        seconds += wait_is_storage(kind) ? account->seconds[kind] : 0;
    return seconds;
}

double account_working_s(const struct program_account *account)
{
    return account->seconds[WAIT_CPU] + account->seconds[WAIT_CPU_QUEUE] +
           account_storage_s(account);
}

static bool is_weightier(const struct program_account *a, const struct program_account *b)
{
    const double keys[][2] = {{account_storage_s(a), account_storage_s(b)},
                              {account_working_s(a), account_working_s(b)}};
    return larger_first(keys, COUNT_OF(keys)) < 0;
}

static bool is_not(void *unwanted, void *record)
{
    return record != unwanted;
}

/* Where there is no room for another, it takes the place of the lightest. */
static struct program_account *account_of(struct accounts *accounts, const char *program)
{
    struct name_map *map = &accounts->by_program;
    map->record_size = sizeof(struct program_account);
    if (map->count == MOST_ACCOUNTS && name_map_find(map, program) == NULL) {
        struct program_account *lightest = name_map_at(map, 0);
        for (size_t i = 1; i < map->count; i++)
            if (is_weightier(lightest, name_map_at(map, i)))
                lightest = name_map_at(map, i);
        name_map_keep_if(map, is_not, lightest);
    }
    struct program_account *account = name_map_obtain(map, program, NULL);
    text_copy(account->program, sizeof account->program, program);
    return account;
}

static void note_pid(struct program_account *account, double pid)
{
    for (size_t i = 0; i < account->pid_count; i++)
        if (account->pids[i] == pid)
            return;
    if (known(pid) && account->pid_count < ACCOUNT_PIDS)
        account->pids[account->pid_count++] = pid;
}

/* Here too, a new one takes the place of the shortest. */
static struct wait_total *total_of(struct program_account *account, const struct wait_row *wait)
{
    struct wait_total fresh = {.kind = wait->kind};
    text_copy_elided(fresh.file, sizeof fresh.file, text_or(wait->file, ""));
    text_copy(fresh.waits_for, sizeof fresh.waits_for, text_or(wait->waits_for, ""));
    struct wait_total *shortest = &account->waits[0];
    for (size_t i = 0; i < account->wait_count; i++) {
        struct wait_total *total = &account->waits[i];
        if (total->kind == fresh.kind && text_equal(total->file, fresh.file) &&
            text_equal(total->waits_for, fresh.waits_for))
            return total;
        if (total->seconds < shortest->seconds)
            shortest = total;
    }
    if (account->wait_count < ACCOUNT_WAITS)
        shortest = &account->waits[account->wait_count++];
    *shortest = fresh;
    return shortest;
}

/* Direct reads pass the cache by. Without tracing they cannot be told from the others. */
static double cached_share(const struct frame *frame, const struct wait_row *wait)
{
    const struct disk_row *row = wait->device != NULL ? frame_find(frame, wait->device) : NULL;
    if (row == NULL || wait->kind == WAIT_PAGE_FAULT)
        return 1;
    return min_known(1, ratio(row->fetched_kib_s, row->op[OP_READ].kib_s));
}

void accounts_take_wait(struct accounts *accounts, const struct frame *frame,
                        const struct wait_row *wait)
{
    const double seconds = wait->threads * wait->interval_s;
    if (!wait_is_a_programs(wait) || !(seconds > 0))
        return;
    struct program_account *account = account_of(accounts, wait->command);
    note_pid(account, wait->pid);
    account->seconds[wait->kind] += seconds;
    account->calls[wait->kind] += or_zero(wait->waits_s) * wait->interval_s;
    account->is_timed |= wait->exact;
    if (wait->blocked)
        account->blocked_s += seconds;
    if (wait->kind == WAIT_READ || wait->kind == WAIT_PAGE_FAULT || wait->kind == WAIT_ASYNC)
        account->missed_s += cached_share(frame, wait) * seconds;
    if (!wait_is_storage(wait->kind))
        return;
    struct wait_total *total = total_of(account, wait);
    total->seconds += seconds;
    total->unplaced_s += wait->device == NULL ? seconds : 0;
}

void accounts_take(struct accounts *accounts, const struct frame *frame)
{
    const struct wait_list waits = waits_of(frame);
    for (size_t i = 0; i < waits.count; i++)
        accounts_take_wait(accounts, frame, &waits.at[i]);
}

struct program_account *accounts_find(const struct accounts *accounts, const char *program)
{
    return name_map_find(&accounts->by_program, program);
}

size_t accounts_rank(const struct accounts *accounts, const struct program_account **ranked,
                     size_t most)
{
    size_t count = 0;
    for (size_t i = 0; i < accounts->by_program.count; i++) {
        const struct program_account *account = name_map_at(&accounts->by_program, i);
        size_t at = count;
        for (; at > 0 && is_weightier(account, ranked[at - 1]); at--)
            if (at < most)
                ranked[at] = ranked[at - 1];
        if (at < most)
            ranked[at] = account;
        count = MIN(count + 1, most);
    }
    return count;
}

struct program_account accounts_sum(const struct accounts *accounts)
{
    struct program_account sum = {.wait_count = 1};
    for (size_t i = 0; i < accounts->by_program.count; i++) {
        const struct program_account *account = name_map_at(&accounts->by_program, i);
        const struct wait_total *longest = account_longest_wait(account);
        for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++) {
            sum.seconds[kind] += account->seconds[kind];
            sum.calls[kind] += account->calls[kind];
        }
        sum.blocked_s += account->blocked_s;
        if (longest != NULL && longest->seconds > sum.waits[0].seconds)
            sum.waits[0] = *longest;
    }
    return sum;
}

void accounts_free(struct accounts *accounts)
{
    name_map_clear(&accounts->by_program);
}

const struct wait_total *account_longest_wait(const struct program_account *account)
{
    const struct wait_total *longest = NULL;
    for (size_t i = 0; i < account->wait_count; i++)
        if (longest == NULL || account->waits[i].seconds > longest->seconds)
            longest = &account->waits[i];
    return longest;
}

/* Of the samples in which it was harmed: a quiet time before them is no part of the trouble. */
static double without_culprits(const struct program_account *account)
{
    const double unjudged_s = account_storage_s(account) - account->cleared_s;
    if (account->harm_s >= FAIR_SHARE * account->undecided_s && account->harm_s >= LEAST_HARM_S)
        return ratio(account->harmed_s, account->harmed_s - account->harm_s);
    return unjudged_s <= FAIR_SHARE * account_working_s(account) ? 1 : UNKNOWN;
}

/* The curve knows reads of files, and nothing of directories, swap or a server's files. */
static double with_double_cache(const struct program_account *account,
                                const struct curve_row *curve)
{
    const double working_s = account_working_s(account);
    const double *seconds = account->seconds;
    const double uncharted_s = seconds[WAIT_SWAP] + seconds[WAIT_METADATA] + seconds[WAIT_REMOTE] +
                               seconds[WAIT_PAGE_FAULT] + seconds[WAIT_DIRTY_LIMIT];
    if (uncharted_s > SMALL_SHARE * working_s)
        return UNKNOWN;
    if (account->missed_s <= SMALL_SHARE * working_s)
        return 1;
    const double spared = curve != NULL ? curve_spared_by_double(curve) : UNKNOWN;
    return ratio(working_s, working_s - spared * account->missed_s);
}

struct what_if account_what_if(const struct program_account *account, const struct curve_row *curve)
{
    const double working_s = account_working_s(account);
    const double *seconds = account->seconds;
    /* A quicker device lifts no limit, thaws nothing, and hurries no holder that is not its own. */
    const struct wait_total *longest = account_longest_wait(account);
    const bool is_lock_elsewhere = longest != NULL && longest->kind == WAIT_LOCK &&
                                   account->cleared_s + account->undecided_s + account->harm_s == 0;
    const double device_s = account_storage_s(account) - seconds[WAIT_IO_LIMIT] -
                            seconds[WAIT_FROZEN] - (is_lock_elsewhere ? seconds[WAIT_LOCK] : 0);
    /* Without its time on a CPU, or with much that was not seen, no share can be known. */
    const bool has_cpu = account->is_timed || seconds[WAIT_CPU] + seconds[WAIT_OTHER] > 0;
    if (!has_cpu || account->blocked_s > SMALL_SHARE * working_s || !(working_s > 0))
        return (struct what_if){UNKNOWN, UNKNOWN, UNKNOWN};
    return (struct what_if){without_culprits(account), working_s / (working_s - device_s / 2),
                            with_double_cache(account, curve)};
}
