#include "probes/verify.h"

#include <fcntl.h>

#include "collect/block/diskstats.h"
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

void witness_init(struct witness *witness, const struct target *target)
{
    witness->root = &target->root;
    device_sets_find(&witness->devices, target);
}

void witness_free(struct witness *witness)
{
    device_sets_free(&witness->devices);
}

static bool add_up(const struct sysroot *root, const struct registry *set, struct counters *sum)
{
    *sum = (struct counters){.counted = COUNTED_FLUSHES};
    for (size_t i = 0; i < set->count; i++) {
        struct counters one;
        if (!diskstats_read_one(root, registry_name(registry_at(set, i)), &one))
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

void witness_ask(const struct witness *witness, int64_t patience_ns, struct testimony *testimony)
{
    const struct registry *sets = witness->devices.sets;
    struct counters *own = &testimony->sums[SET_OWN];
    for (const int64_t deadline_ns = clock_now_ns() + patience_ns;; clock_pause(200 * NS_PER_US)) {
        testimony->readable[SET_OWN] = add_up(witness->root, &sets[SET_OWN], own);
        if (own->in_flight == 0 || clock_now_ns() >= deadline_ns || worker_cancelled)
            break;
    }
    for (size_t i = SET_OWN + 1; i < DEVICE_SETS; i++)
        testimony->readable[i] = add_up(witness->root, &sets[i], &testimony->sums[i]);
    testimony->own = task_io_read(AT_FDCWD, "/proc/self/io");
}

struct evidence evidence_none(void)
{
    struct evidence evidence = {.own = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
                                .least_load_per_op = UNKNOWN};
    for (size_t i = 0; i < DEVICE_SETS; i++)
        evidence.sets[i] = delta_unknown();
    return evidence;
}

const struct delta *evidence_of_disks(const struct evidence *evidence)
{
    const bool stacked = known(evidence->sets[SET_BOTTOM].op[OP_READ].requests);
    return &evidence->sets[stacked ? SET_BOTTOM : SET_OWN];
}

void witness_gather(const struct witness *witness, int64_t patience_ns, struct testimony *before,
                    struct evidence *evidence)
{
    struct testimony after;
    char action[32];
    witness_ask(witness, patience_ns, &after);
    for (size_t i = 0; i < DEVICE_SETS; i++) {
        if (!before->readable[i] || !after.readable[i] ||
            counters_restarted(&before->sums[i], &after.sums[i]))
            continue;
        const struct delta grown = delta_between(&before->sums[i], &after.sums[i]);
        delta_add(&evidence->sets[i], &grown);
    }
    evidence->own = task_io_plus(evidence->own, task_io_minus(after.own, before->own));
    /* md slows its own work while others use the array, so the counters may show little of it. */
    const char *array = device_sets_busy_array(&witness->devices, witness->root, action);
    if (array != NULL)
        text_format(evidence->array_work, sizeof evidence->array_work, "%s was busy with a %s",
                    array, action);
    *before = after;
}

double witness_idle_load(const struct witness *witness)
{
    struct testimony before;
    struct evidence seen = evidence_none();
    if (witness->devices.sets[SET_OWN].count == 0)
        return 0;
    witness_ask(witness, 0, &before);
    clock_pause(IDLE_WATCH_NS);
    witness_gather(witness, 0, &before, &seen);
    return or_zero(load_of_all(evidence_of_disks(&seen))) / seconds_of(IDLE_WATCH_NS);
}

static bool disks_stay_busy(const struct witness *witness)
{
    struct testimony testimony;
    struct evidence seen = evidence_none();
    witness_ask(witness, 0, &testimony);
    const size_t disks = testimony.readable[SET_BOTTOM] ? SET_BOTTOM : SET_OWN;
    const bool was_busy = testimony.readable[disks] && testimony.sums[disks].in_flight > 0;
    const int64_t start_ns = clock_now_ns();
    clock_pause(IDLE_WATCH_NS);
    witness_gather(witness, 0, &testimony, &seen);
    const struct op_delta *ops = seen.sets[disks].op;
    /* A flush's time is in that of its write too. */
    const double busy_ms = ops[OP_READ].ms + ops[OP_WRITE].ms + or_zero(ops[OP_DISCARD].ms);
    return busy_ms > seconds_of(clock_now_ns() - start_ns) * 1000 / 4 ||
           (was_busy && testimony.sums[disks].in_flight > 0);
}

bool witness_disks_are_contended(const struct witness *witness)
{
    for (int watch = 0; watch < 2; watch++)
        if (!disks_stay_busy(witness))
            return false;
    return true;
}

double witness_queued_s(void)
{
    char text[96];
    const char *at = text;
    uint64_t running_ns = 0;
    uint64_t queued_ns = 0;
    io_read_line(AT_FDCWD, "/proc/self/schedstat", text, sizeof text);
    return scan_u64(&at, &running_ns) && scan_u64(&at, &queued_ns) ? (double)queued_ns / 1e9 : 0;
}

bool witness_cpu_is_contended(void)
{
    const double before_s = witness_queued_s();
    for (const int64_t end_ns = clock_now_ns() + IDLE_WATCH_NS; clock_now_ns() < end_ns;)
        continue;
    return witness_queued_s() - before_s > seconds_of(IDLE_WATCH_NS) / 5;
}
