#include "probes/trust.h"

#include "util/text.h"

/* The share of a step's bytes, and of its requests, that must show in the counters. */
#define PROVEN_SHARE 0.9
/* Others' load, as a share of the step's, from which the step measures them too. */
#define FOREIGN_SHARE 0.25
/* A journal commit or two is not "much I/O", however little the step did. */
#define FOREIGN_FLOOR 16.0
/* From so many requests of others, the disks are watched to see whether those are slow ones. */
#define FOREIGN_WORTH_WATCHING 3.0
/* A share and a floor for the worker's time off the CPU; a few time slices are chance. */
#define QUEUED_SHARE 0.2
#define QUEUED_FLOOR_S 0.025

static double bytes_of(const struct op_delta *op)
{
    return op->sectors * SECTOR_BYTES;
}

/* The worker's counter says how many of the bytes read were its own; the rest are others'. */
static double foreign_load_on_reader(const struct step_work *work,
                                     const struct counter_delta *delta)
{
    const struct delta *disks = counter_delta_of_disks(delta);
    const struct op_delta *reads = &disks->op[OP_READ];
    double own = delta->own.read;
    if (!known(own) && work->step->mode == MODE_DIRECT)
        own = work->op[OP_READ].bytes;
    const double bytes = max_known(0, bytes_of(reads) - own);
    double requests = or_zero(reads->requests * ratio(bytes, bytes_of(reads)));
    if (work->step->mode == MODE_DIRECT)
        requests = max_known(
            requests, min_known(reads->requests - work->op[OP_READ].pieces, bytes / SECTOR_BYTES));
    return load_of(requests, bytes) + load_of_op(&disks->op[OP_WRITE]) +
           or_zero(disks->op[OP_DISCARD].requests);
}

/* Other steps leave it to read-ahead or writeback how their requests reach the device. */
static bool sends_each_request(const struct step *step)
{
    return step->mode == MODE_DIRECT || step->synchronous ||
           (step->pattern == PATTERN_RANDOM && step->advice == ADVICE_OFF);
}

static double bytes_moved(const struct step_work *work)
{
    return work->makes_files ? 0 : work->op[OP_READ].bytes + work->op[OP_WRITE].bytes;
}

/* Each write of such a step costs the disks about the same, so what is beyond twice the cost in the
 * quietest round is a burst of others'. */
static double burst_on_writer(const struct step_work *work, const struct counter_delta *delta)
{
    if (!sends_each_request(work->step) || work->makes_files)
        return 0;
    const double own = load_of(work->op[OP_READ].ops + work->op[OP_WRITE].ops, bytes_moved(work));
    return load_of_all(counter_delta_of_disks(delta)) - 2 * delta->least_load_factor * own;
}

/* On the target's own filesystem others' writes look just like the journal's, so there the idle
 * disk is watched. Other volumes have counters of their own, which may cover further disks. */
static double foreign_load_on_writer(const struct step_work *work,
                                     const struct counter_delta *delta)
{
    const double unexplained =
        load_of_all(counter_delta_of_disks(delta)) - load_of(0, bytes_moved(work));
    const double beside = min_known(or_zero(load_of_all(&delta->sets[SET_BESIDE])), unexplained);
    return max_known(delta->idle_load_s * work->real_s, beside);
}

/* Within a ZFS pool others' load cannot be told from the probe's: ZFS reads whole records, writes
 * several copies, and goes on committing while the probe rests. */
static double foreign_load(const struct step_work *work, const struct counter_delta *delta)
{
    if (work->target->on_zfs)
        return or_zero(load_of_all(&delta->sets[SET_BESIDE]));
    /* Writes cause reads that are charged to nobody, as in a parity array. */
    if (step_any_writes(work->step))
        return max_known(foreign_load_on_writer(work, delta), burst_on_writer(work, delta));
    return foreign_load_on_reader(work, delta);
}

static bool has_foreign_load(const struct verifier *verifier, const struct step_work *work,
                             const struct counter_delta *delta)
{
    const double all = load_of_all(counter_delta_of_disks(delta));
    const double foreign = foreign_load(work, delta);
    if (foreign > FOREIGN_FLOOR && foreign > FOREIGN_SHARE * (all - foreign))
        return true;
    /* A few flushes or seeks can take most of a disk's time. Their times during the step would not
     * tell, since they wait behind the probe's requests. */
    return foreign >= FOREIGN_WORTH_WATCHING && verifier_disks_are_contended(verifier);
}

/* Reads must show at the bottom of a stack too. Writes need not: it may cache them stably. */
static double least_seen(enum op op, const struct counter_delta *delta,
                         double (*amount_of)(const struct op_delta *))
{
    if (op == OP_WRITE)
        return amount_of(&delta->sets[SET_OWN].op[OP_WRITE]);
    return min_known(amount_of(&delta->sets[SET_OWN].op[OP_READ]),
                     amount_of(&delta->sets[SET_BOTTOM].op[OP_READ]));
}

static double arrivals_of(const struct op_delta *op)
{
    return op->requests + or_zero(op->merges);
}

/* Unknown on ZFS, which charges a process for what its ARC serves too. */
static double own_bytes(const struct step_work *work, enum op op, const struct counter_delta *delta)
{
    if (work->target->on_zfs)
        return UNKNOWN;
    return op == OP_WRITE ? delta->own.write : delta->own.read;
}

/* The bytes can all be there although few requests were: one that fetches a whole compressed extent
 * or page leaves the next ones to the cache. */
static const char *request_distrust(const struct step_work *work, enum op op,
                                    const struct counter_delta *delta)
{
    /* An NFS server makes a rename stable before it answers, and the client sends it no write. */
    const bool goes_by_calls = work->makes_files && known(delta->nfs_calls);
    const double arrived = goes_by_calls ? delta->nfs_calls : least_seen(op, delta, arrivals_of);
    if (!sends_each_request(work->step) || arrived >= PROVEN_SHARE * work->op[op].ops)
        return NULL;
    if (op == OP_WRITE && !known(arrived))
        return NULL;
    if (op == OP_WRITE)
        return work->step->synchronous ? "the device saw fewer writes than were made stable"
                                       : "the device saw fewer writes than were made";
    if (!known(arrived) && own_bytes(work, op, delta) < 2 * work->op[op].bytes)
        return NULL;
    return "many reads were served from the cache, since each miss fetched more than its own "
           "block: compression, or a --block below a page";
}

static const char *byte_distrust(const struct step_work *work, enum op op,
                                 const struct counter_delta *delta)
{
    const double proven = min_known(least_seen(op, delta, bytes_of), own_bytes(work, op, delta));
    if (!known(proven))
        return "no counter can confirm that a disk was reached";
    if (proven >= PROVEN_SHARE * work->op[op].bytes)
        return NULL;
    if (op == OP_WRITE)
        return "the writes stayed in memory: the device saw less than was written";
    if (work->step->mode == MODE_DIRECT)
        return "the reads were served from memory: holes, unwritten extents, compression, or "
               "O_DIRECT ignored";
    return "the reads were served from memory: holes, unwritten extents, compression, or pages "
           "that could not be evicted";
}

/* ZFS commits all that has changed every few seconds, in many small writes and several copies, so
 * the disks' counters alone could pass for the proof of syncs that did nothing. */
static const char *zfs_sync_distrust(const struct step_work *work,
                                     const struct counter_delta *delta)
{
    if (delta->zfs_commits < PROVEN_SHARE * work->op[OP_WRITE].ops)
        return "ZFS did not commit its log for each sync, as with sync=disabled";
    if (!known(delta->sets[SET_OWN].op[OP_WRITE].requests))
        return "no counter can confirm that a disk was reached";
    return NULL;
}

static const char *zfs_distrust(const struct step_work *work, enum op op,
                                const struct counter_delta *delta, bool bypasses_cache)
{
    if (work->makes_files)
        return work->step->synchronous ? zfs_sync_distrust(work, delta) : NULL;
    if (op == OP_WRITE && (work->step->synchronous || !bypasses_cache))
        return "ZFS does not log the writes to a file without a name, as the scratch file is, so "
               "no sync waits for them; 'dmon probe metadata' times durable writes";
    if (!bypasses_cache)
        return "ZFS may serve these reads from its ARC, which cannot be emptied, and only direct "
               "reads from 2.3.2 get past it; probe a disk of the pool";
    return NULL;
}

static const char *warm_distrust(const struct step_work *work, const struct counter_delta *delta)
{
    const double allowed = work->makes_files ? UNKNOWN : (1 - PROVEN_SHARE) * bytes_moved(work);
    if (work->target->on_zfs && bytes_of(&delta->sets[SET_OWN].op[OP_READ]) > allowed)
        return "the pool's disks were read meanwhile, by others or because the working set did "
               "not stay in the ARC; try a smaller --size";
    if (!work->target->on_zfs && delta->own.read > allowed)
        return "the working set did not stay in the cache; try a smaller --size";
    return NULL;
}

static const char *memory_distrust(const struct verifier *verifier, const struct step_work *work,
                                   enum op op, const struct counter_delta *delta)
{
    const struct step *step = work->step;
    const struct target *target = work->target;
    const bool bypasses_cache = step->mode == MODE_DIRECT && target->direct_is_real;
    if (step->mode == MODE_WARM)
        return warm_distrust(work, delta);
    if (verifier->devices.on_zfs_volume && op == OP_READ)
        return "a ZFS volume counts the reads that the ARC serves too, so nothing shows that a "
               "disk was reached; probe a disk of the pool";
    const char *on_zfs = target->on_zfs ? zfs_distrust(work, op, delta, bypasses_cache) : NULL;
    if (on_zfs != NULL)
        return on_zfs;
    if (step->mode == MODE_DIRECT && step->source == SOURCE_TARGET && !bypasses_cache)
        return "the filesystem ignores or refuses O_DIRECT here; try --mode cold";
    const char *reason = work->makes_files ? NULL : byte_distrust(work, op, delta);
    return reason != NULL ? reason : request_distrust(work, op, delta);
}

bool trust_shared_cpu(const struct counter_delta *delta, double real_s)
{
    return delta->queued_s > max_known(QUEUED_FLOOR_S, QUEUED_SHARE * real_s);
}

/* The cgroup's limit that set the step's speed, or NULL. */
static const struct own_limit *binding_limit(const struct verifier *verifier,
                                             const struct counter_delta *delta)
{
    double used_pct = UNKNOWN;
    const struct own_limit *limit = own_limits_tightest(&verifier->devices.limits, &delta->limited,
                                                        delta->counted_s, &used_pct);
    return used_pct >= LIMIT_BINDS_PCT ? limit : NULL;
}

static struct judgement judged(enum distrust distrust, const char *pattern, ...) PRINTF_LIKE(2, 3);

static struct judgement judged(enum distrust distrust, const char *pattern, ...)
{
    struct judgement judgement = {.distrust = distrust};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(judgement.reason, sizeof judgement.reason, pattern, arguments);
    va_end(arguments);
    return judgement;
}

static struct judgement judge_disks(const struct verifier *verifier, const struct step_work *work,
                                    const struct counter_delta *delta)
{
    const struct device_sets *devices = &verifier->devices;
    if (work->step->source == SOURCE_NULL || work->step->source == SOURCE_ZERO)
        return (struct judgement){0};
    if (devices->in_memory[0] != '\0')
        return judged(DISTRUST_MEMORY, "%s, so no disk was measured", devices->in_memory);
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        const char *reason =
            work->op[op].ops > 0 ? memory_distrust(verifier, work, op, delta) : NULL;
        if (reason != NULL)
            return judged(DISTRUST_MEMORY, "%s", reason);
    }
    if (work->step->mode == MODE_WARM)
        return (struct judgement){0};
    const struct own_limit *limit = binding_limit(verifier, delta);
    if (limit != NULL)
        return judged(DISTRUST_LIMITED, "it measured a cgroup's limit and not the disk: %s",
                      limit->text);
    if (delta->array_work[0] != '\0')
        return judged(DISTRUST_DISTURBED, "%s meanwhile; try again when /proc/mdstat shows it idle",
                      delta->array_work);
    if (has_foreign_load(verifier, work, delta))
        return judged(DISTRUST_DISTURBED,
                      "much foreign I/O ran on the device%s meanwhile; try again when it is quiet",
                      devices->sets[SET_BOTTOM].count > 0 ? ", or on the disks under it," : "");
    return (struct judgement){0};
}

struct judgement trust_judge(const struct verifier *verifier, const struct step_work *work,
                             const struct counter_delta *delta)
{
    const struct judgement of_disks = judge_disks(verifier, work, delta);
    if (of_disks.distrust != DISTRUST_NONE)
        return of_disks;
    /* The kernel's threads that serve the probe's own requests take its CPU too, but those are a
     * part of the storage, and they rest when it does. */
    if (trust_shared_cpu(delta, work->real_s) && verifier_cpu_is_contended())
        return judged(DISTRUST_DISTURBED, "other work kept the probe off the CPU for over a fifth "
                                          "of a step, so its times are too long");
    return of_disks;
}
