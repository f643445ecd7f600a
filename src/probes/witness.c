#include "probes/witness.h"

#include <fcntl.h>

#include "collect/diskstats.h"
#include "collect/stack.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/worker.h"

/* The share of a step's bytes that must show in the counters. */
#define PROVEN_SHARE 0.9
/* Others' load, as a share of the step's, from which the step measures them too. */
#define FOREIGN_SHARE 0.25
/* A journal commit or two is not "much I/O", however little the step did. */
#define FOREIGN_FLOOR 16.0
#define IDLE_WATCH_NS (40 * NS_PER_MS)

/* One figure for requests and bytes: moving 128 KiB costs about as much as one more request. */
static double load_of(double requests, double bytes)
{
    return requests + bytes / (128 * 1024);
}

static void add_device(struct witness *witness, const char *name)
{
    for (size_t i = 0; i < witness->count; i++)
        if (text_equal(witness->devices[i], name))
            return;
    if (witness->count < WITNESS_DEVICES)
        text_copy(witness->devices[witness->count++], DEVICE_NAME_MAX, name);
}

/* Whole disks, since flushes and others' load show only there. */
static bool add_counting_devices(struct witness *witness, const char *device)
{
    char disk[DEVICE_NAME_MAX];
    struct counters counters;
    struct buf parents = {0};
    stack_whole_disk(witness->root, device, disk);
    const enum device_type type = stack_describe(witness->root, disk, &parents);
    const bool readable = diskstats_read_one(witness->root, disk, &counters);
    witness->counts_flushes &= type == TYPE_DISK || type == TYPE_LOOP;
    /* On older kernels only the paths of an NVMe namespace count. */
    const bool by_paths =
        readable && type == TYPE_DISK && parents.length > 0 && counters_all_zero(&counters);
    const char *names = by_paths ? buf_text(&parents) : disk;
    for (char name[DEVICE_NAME_MAX]; text_next_word(&names, ' ', name, sizeof name);)
        add_device(witness, name);
    buf_free(&parents);
    return readable && (by_paths || !stack_counters_are_off(witness->root, disk));
}

void witness_init(struct witness *witness, const struct target *target)
{
    *witness = (struct witness){.root = &target->root, .counts_flushes = true};
    char device[DEVICE_NAME_MAX];
    bool counting = true;
    for (const char *at = target->devices; text_next_word(&at, ' ', device, sizeof device);)
        counting &= add_counting_devices(witness, device);
    if (!counting)
        witness->count = 0;
}

void witness_ask(const struct witness *witness, int64_t patience_ns, struct testimony *testimony)
{
    for (const int64_t deadline_ns = clock_now_ns() + patience_ns;; clock_pause(200 * NS_PER_US)) {
        uint32_t in_flight = 0;
        testimony->readable = witness->count > 0;
        for (size_t i = 0; i < witness->count && testimony->readable; i++) {
            testimony->readable =
                diskstats_read_one(witness->root, witness->devices[i], &testimony->counters[i]);
            in_flight += testimony->readable ? testimony->counters[i].in_flight : 0;
        }
        if (in_flight == 0 || clock_now_ns() >= deadline_ns || worker_cancelled)
            break;
    }
    testimony->own = task_io_read(AT_FDCWD, "/proc/self/io");
}

struct evidence evidence_none(void)
{
    return (struct evidence){delta_unknown(), {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN}, 0};
}

void witness_gather(const struct witness *witness, int64_t patience_ns, struct testimony *before,
                    struct evidence *evidence)
{
    struct testimony after;
    witness_ask(witness, patience_ns, &after);
    for (size_t i = 0; i < witness->count && before->readable && after.readable; i++)
        if (!counters_restarted(&before->counters[i], &after.counters[i])) {
            const struct delta grown = delta_between(&before->counters[i], &after.counters[i]);
            delta_add(&evidence->device, &grown);
        }
    evidence->own = task_io_plus(evidence->own, task_io_minus(after.own, before->own));
    *before = after;
}

static double bytes_of(const struct op_delta *op)
{
    return op->sectors * SECTOR_BYTES;
}

static double load_of_op(const struct op_delta *op)
{
    return load_of(op->requests, bytes_of(op));
}

double witness_idle_load(const struct witness *witness)
{
    struct testimony before;
    struct evidence seen = evidence_none();
    if (witness->count == 0)
        return 0;
    witness_ask(witness, 0, &before);
    clock_pause(IDLE_WATCH_NS);
    witness_gather(witness, 0, &before, &seen);
    return or_zero(load_of_op(&seen.device.op[OP_READ]) + load_of_op(&seen.device.op[OP_WRITE])) /
           seconds_of(IDLE_WATCH_NS);
}

/* The worker's own counter says how many of the bytes read were its own, and all writes are
 * others'. */
static double foreign_load_on_reader(const struct job *job, const struct evidence *evidence)
{
    const struct op_delta *reads = &evidence->device.op[OP_READ];
    const double own = known(evidence->own.read) || job->step->mode != MODE_DIRECT
                           ? evidence->own.read
                           : (double)(job->ops * job->step->block_bytes);
    const double bytes = max_known(0, bytes_of(reads) - own);
    double requests = or_zero(reads->requests * ratio(bytes, bytes_of(reads)));
    if (job->step->mode == MODE_DIRECT) {
        const double pieces =
            max_known(1, ceil((double)job->step->block_bytes / job->target->unsplit_bytes));
        requests = max_known(
            requests, min_known(reads->requests - (double)job->ops * pieces, bytes / SECTOR_BYTES));
    }
    return load_of(requests, bytes) + load_of_op(&evidence->device.op[OP_WRITE]);
}

static bool is_crowded(const struct job *job, const struct evidence *evidence,
                       const struct probe_row *row)
{
    const double all =
        load_of_op(&evidence->device.op[OP_READ]) + load_of_op(&evidence->device.op[OP_WRITE]);
    /* Others' writes look just like the journal's, so for a writer the idle device is watched. */
    const double foreign = job->engine->writes ? evidence->idle_load_s * row->real_s
                                               : foreign_load_on_reader(job, evidence);
    return foreign > FOREIGN_FLOOR && foreign > FOREIGN_SHARE * (all - foreign);
}

/* How many of the bytes are known to have reached storage. */
static double proven_bytes(const struct job *job, const struct evidence *evidence,
                           const struct probe_row *row)
{
    return min_known(row->device_bytes,
                     job->engine->writes ? evidence->own.write : evidence->own.read);
}

static const char *memory_doubt(const struct job *job, const struct evidence *evidence,
                                const struct probe_row *row)
{
    const struct step *step = job->step;
    if (job->target->in_memory)
        return "the target is in memory (tmpfs), so no disk was measured";
    if (step->mode == MODE_WARM)
        return evidence->own.read > (1 - PROVEN_SHARE) * row->bytes
                   ? "the working set did not stay in the cache; try a smaller --size"
                   : NULL;
    if (job->engine->makes_files)
        return step->synchronous && row->device_ops == 0
                   ? "the device saw no write, in spite of fsync"
                   : NULL;
    if (step->mode == MODE_DIRECT && step->source == SOURCE_TARGET && !job->target->direct_is_real)
        return "the filesystem ignores or refuses O_DIRECT here; try --mode cold";
    const double proven = proven_bytes(job, evidence, row);
    if (!known(proven))
        return "no counter can confirm that a disk was reached";
    if (proven >= PROVEN_SHARE * row->bytes)
        return NULL;
    if (job->engine->writes)
        return "the writes stayed in memory: the device saw less than was written";
    return step->mode == MODE_DIRECT ? "the reads were served from memory: holes, unwritten "
                                       "extents, compression, or O_DIRECT ignored"
                                     : "the reads were served from memory: holes, unwritten "
                                       "extents, or pages that could not be evicted";
}

enum doubt witness_judge(const struct witness *witness, const struct job *job,
                         const struct evidence *evidence, struct probe_row *row)
{
    if (job->step->source == SOURCE_NULL || job->step->source == SOURCE_ZERO)
        return DOUBT_NONE;
    const struct op_delta *seen = &evidence->device.op[job->engine->writes ? OP_WRITE : OP_READ];
    row->device_ops = seen->requests;
    row->device_bytes = bytes_of(seen);
    row->device_flushes =
        witness->counts_flushes ? evidence->device.op[OP_FLUSH].requests : UNKNOWN;
    const char *reason = memory_doubt(job, evidence, row);
    const bool crowded =
        reason == NULL && job->step->mode != MODE_WARM && is_crowded(job, evidence, row);
    if (crowded)
        reason = "much foreign I/O ran on the device meanwhile; try again when it is quiet";
    row->trusted = reason == NULL;
    text_copy(row->note, sizeof row->note, text_or(reason, ""));
    return crowded ? DOUBT_FOREIGN : reason != NULL ? DOUBT_MEMORY : DOUBT_NONE;
}
