#include "probes/verify.h"

#include <fcntl.h>

#include "collect/block/nfs.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"
#include "util/worker.h"

#define IDLE_WATCH_NS (40 * NS_PER_MS)

double load_of(double requests, double bytes)
{
    return requests + bytes / (128 * 1024);
}

double load_of_op(const struct op_delta *op)
{
    return load_of(op->requests, op->sectors * SECTOR_BYTES);
}

double load_of_all(const struct delta *delta)
{
    return load_of_op(&delta->op[OP_READ]) + load_of_op(&delta->op[OP_WRITE]);
}

void verifier_init(struct verifier *verifier, const struct target *target)
{
    verifier->root = &target->root;
    verifier->on_zfs = target->on_zfs;
    device_sets_find(&verifier->devices, target);
}

void verifier_free(struct verifier *verifier)
{
    device_sets_free(&verifier->devices);
}

static bool add_up(const struct sysroot *root, const struct name_map *set, struct counters *sum)
{
    *sum = (struct counters){.counted = COUNTED_FLUSHES};
    for (size_t i = 0; i < set->count; i++) {
        struct counters one;
        if (!device_counters_read(root, name_map_name(name_map_at(set, i)), &one))
            return false;
        for (size_t op = 0; op < OP_KINDS; op++) {
            sum->op[op].requests += one.op[op].requests;
            sum->op[op].merges += one.op[op].merges;
            sum->op[op].sectors += one.op[op].sectors;
            sum->op[op].ms += one.op[op].ms;
        }
        sum->in_flight += one.in_flight;
        sum->counted = MIN(sum->counted, one.counted);
    }
    return set->count > 0;
}

/* Each line has a name, a type and a value. */
static double read_zfs_commits(void)
{
    static const char name[] = "\nzil_commit_count ";
    struct buf text = {0};
    uint64_t type = 0;
    uint64_t count = 0;
    const bool read = io_read_file(AT_FDCWD, "/proc/spl/kstat/zfs/zil", &text);
    const char *line = read ? strstr(buf_text(&text), name) : NULL;
    const char *at = line != NULL ? line + strlen(name) : "";
    const bool found = scan_u64(&at, &type) && scan_u64(&at, &count);
    buf_free(&text);
    return found ? (double)count : UNKNOWN;
}

static double read_nfs_calls(const struct verifier *verifier)
{
    const struct name_map *own = &verifier->devices.sets[SET_OWN];
    struct counters unused;
    struct call_counters calls;
    if (!verifier->devices.on_nfs || own->count == 0)
        return UNKNOWN;
    const bool read =
        nfs_read_one(verifier->root, name_map_name(name_map_at(own, 0)), &unused, &calls);
    return read ? (double)calls.other.requests : UNKNOWN;
}

void verifier_read(const struct verifier *verifier, int64_t patience_ns,
                   struct probe_counters *counters)
{
    const struct name_map *sets = verifier->devices.sets;
    struct counters *own = &counters->sums[SET_OWN];
    for (const int64_t deadline_ns = clock_now_ns() + patience_ns;;) {
        counters->readable[SET_OWN] = add_up(verifier->root, &sets[SET_OWN], own);
        if (own->in_flight == 0 || clock_now_ns() >= deadline_ns || worker_cancelled)
            break;
        clock_pause(200 * NS_PER_US);
    }
    for (size_t i = SET_OWN + 1; i < DEVICE_SETS; i++)
        counters->readable[i] = add_up(verifier->root, &sets[i], &counters->sums[i]);
    counters->own = task_io_read(AT_FDCWD, "/proc/self/io");
    counters->zfs_commits = verifier->on_zfs ? read_zfs_commits() : UNKNOWN;
    counters->nfs_calls = read_nfs_calls(verifier);
    own_limits_count(verifier->root, &verifier->devices.limits, &counters->limited);
    counters->time_ns = clock_now_ns();
}

struct counter_delta counter_delta_unknown(void)
{
    struct counter_delta delta = {.own = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
                                  .least_load_factor = UNKNOWN};
    for (size_t i = 0; i < DEVICE_SETS; i++)
        delta.sets[i] = delta_unknown();
    return delta;
}

const struct delta *counter_delta_of_disks(const struct counter_delta *delta)
{
    const bool stacked = known(delta->sets[SET_BOTTOM].op[OP_READ].requests);
    return &delta->sets[stacked ? SET_BOTTOM : SET_OWN];
}

void verifier_add_delta(const struct verifier *verifier, int64_t patience_ns,
                        struct probe_counters *before, struct counter_delta *delta)
{
    struct probe_counters after;
    char action[32];
    verifier_read(verifier, patience_ns, &after);
    for (size_t i = 0; i < DEVICE_SETS; i++) {
        if (!before->readable[i] || !after.readable[i] ||
            counters_restarted(&before->sums[i], &after.sums[i]))
            continue;
        const struct delta grown = delta_between(&before->sums[i], &after.sums[i]);
        delta_add(&delta->sets[i], &grown);
    }
    delta->own = task_io_plus(delta->own, task_io_minus(after.own, before->own));
    delta->zfs_commits += after.zfs_commits - before->zfs_commits;
    delta->nfs_calls += after.nfs_calls - before->nfs_calls;
    limit_counts_add_growth(&delta->limited, &before->limited, &after.limited);
    delta->counted_s += seconds_of(after.time_ns - before->time_ns);
    /* md slows its own work while others use the array, so the counters may show little of it. */
    const char *array = device_sets_busy_array(&verifier->devices, verifier->root, action);
    if (array != NULL)
        text_format(delta->array_work, sizeof delta->array_work, "%s was busy with a %s", array,
                    action);
    *before = after;
}

double verifier_idle_load(const struct verifier *verifier)
{
    struct probe_counters before;
    struct counter_delta seen = counter_delta_unknown();
    if (verifier->devices.sets[SET_OWN].count == 0)
        return 0;
    verifier_read(verifier, 0, &before);
    clock_pause(IDLE_WATCH_NS);
    verifier_add_delta(verifier, 0, &before, &seen);
    return or_zero(load_of_all(counter_delta_of_disks(&seen))) / seconds_of(IDLE_WATCH_NS);
}

static bool disks_stay_busy(const struct verifier *verifier)
{
    struct probe_counters counters;
    struct counter_delta seen = counter_delta_unknown();
    verifier_read(verifier, 0, &counters);
    const size_t disks = counters.readable[SET_BOTTOM] ? SET_BOTTOM : SET_OWN;
    const bool was_busy = counters.readable[disks] && counters.sums[disks].in_flight > 0;
    const int64_t start_ns = clock_now_ns();
    clock_pause(IDLE_WATCH_NS);
    verifier_add_delta(verifier, 0, &counters, &seen);
    const struct op_delta *ops = seen.sets[disks].op;
    /* A flush's time is in that of its write too. */
    const double busy_ms = ops[OP_READ].ms + ops[OP_WRITE].ms + or_zero(ops[OP_DISCARD].ms);
    return busy_ms > seconds_of(clock_now_ns() - start_ns) * 1000 / 4 ||
           (was_busy && counters.sums[disks].in_flight > 0);
}

bool verifier_disks_are_contended(const struct verifier *verifier)
{
    const bool first = disks_stay_busy(verifier);
    const bool second = disks_stay_busy(verifier);
    return first == second ? first : disks_stay_busy(verifier);
}

double verifier_queued_s(void)
{
    char text[96];
    const char *at = text;
    uint64_t running_ns = 0;
    uint64_t queued_ns = 0;
    io_read_line(AT_FDCWD, "/proc/self/schedstat", text, sizeof text);
    return scan_u64(&at, &running_ns) && scan_u64(&at, &queued_ns) ? (double)queued_ns / 1e9 : 0;
}

bool verifier_cpu_is_contended(void)
{
    const double before_s = verifier_queued_s();
    for (const int64_t end_ns = clock_now_ns() + IDLE_WATCH_NS; clock_now_ns() < end_ns;)
        continue;
    return verifier_queued_s() - before_s > seconds_of(IDLE_WATCH_NS) / 5;
}
