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
static double foreign_load_on_reader(const struct job *job, const struct counter_delta *delta)
{
    const struct delta *disks = counter_delta_of_disks(delta);
    const struct op_delta *reads = &disks->op[OP_READ];
    double own = delta->own.read;
    if (!known(own) && job->step->mode == MODE_DIRECT)
        own = (double)(job->ops * job->step->block_bytes);
    const double bytes = max_known(0, bytes_of(reads) - own);
    double requests = or_zero(reads->requests * ratio(bytes, bytes_of(reads)));
    if (job->step->mode == MODE_DIRECT) {
        const double pieces =
            max_known(1, ceil((double)job->step->block_bytes / job->target->unsplit_bytes));
        requests = max_known(
            requests, min_known(reads->requests - (double)job->ops * pieces, bytes / SECTOR_BYTES));
    }
    return load_of(requests, bytes) + load_of_op(&disks->op[OP_WRITE]) +
           or_zero(disks->op[OP_DISCARD].requests);
}

/* Other steps leave it to read-ahead or writeback how their requests reach the device. */
static bool sends_each_request(const struct step *step)
{
    return step->mode == MODE_DIRECT || step->synchronous ||
           (step->pattern == PATTERN_RANDOM && step->advice == ADVICE_OFF);
}

/* Each write of such a step costs the disks about the same, so what is beyond twice the cost in the
 * quietest round is a burst of others'. */
static double burst_on_writer(const struct job *job, const struct counter_delta *delta)
{
    if (!sends_each_request(job->step) || job->engine->makes_files)
        return 0;
    return load_of_all(counter_delta_of_disks(delta)) -
           2 * delta->least_load_per_op * (double)job->ops;
}

/* On the target's own filesystem others' writes look just like the journal's, so there the idle
 * disk is watched. Other volumes have counters of their own, which may cover further disks. */
static double foreign_load_on_writer(const struct counter_delta *delta, const struct probe_row *row)
{
    const double unexplained =
        load_of_all(counter_delta_of_disks(delta)) - load_of(0, or_zero(row->bytes));
    const double beside = min_known(or_zero(load_of_all(&delta->sets[SET_BESIDE])), unexplained);
    return max_known(delta->idle_load_s * row->real_s, beside);
}

/* Within a ZFS pool others' load cannot be told from the probe's: ZFS reads whole records, writes
 * several copies, and goes on committing while the probe rests. */
static double foreign_load(const struct job *job, const struct counter_delta *delta,
                           const struct probe_row *row)
{
    if (job->target->on_zfs)
        return or_zero(load_of_all(&delta->sets[SET_BESIDE]));
    if (job->engine->writes)
        return max_known(foreign_load_on_writer(delta, row), burst_on_writer(job, delta));
    return foreign_load_on_reader(job, delta);
}

static bool has_foreign_load(const struct verifier *verifier, const struct job *job,
                             const struct counter_delta *delta, const struct probe_row *row)
{
    const double all = load_of_all(counter_delta_of_disks(delta));
    const double foreign = foreign_load(job, delta, row);
    if (foreign > FOREIGN_FLOOR && foreign > FOREIGN_SHARE * (all - foreign))
        return true;
    /* A few flushes or seeks can take most of a disk's time. Their times during the step would not
     * tell, since they wait behind the probe's requests. */
    return foreign >= FOREIGN_WORTH_WATCHING && verifier_disks_are_contended(verifier);
}

/* Reads must show at the bottom of a stack too. Writes need not: it may cache them stably. */
static double least_seen(const struct job *job, const struct counter_delta *delta,
                         double (*amount_of)(const struct op_delta *))
{
    if (job->engine->writes)
        return amount_of(&delta->sets[SET_OWN].op[OP_WRITE]);
    return min_known(amount_of(&delta->sets[SET_OWN].op[OP_READ]),
                     amount_of(&delta->sets[SET_BOTTOM].op[OP_READ]));
}

static double arrivals_of(const struct op_delta *op)
{
    return op->requests + or_zero(op->merges);
}

/* Unknown on ZFS, which charges a process for what its ARC serves too. */
static double own_bytes(const struct job *job, const struct counter_delta *delta)
{
    if (job->target->on_zfs)
        return UNKNOWN;
    return job->engine->writes ? delta->own.write : delta->own.read;
}

/* The bytes can all be there although few requests were: one that fetches a whole compressed extent
 * or page leaves the next ones to the cache. */
static const char *request_distrust(const struct job *job, const struct counter_delta *delta,
                                    const struct probe_row *row)
{
    /* An NFS server makes a rename stable before it answers, and the client sends it no write. */
    const bool goes_by_calls = job->engine->makes_files && known(delta->nfs_calls);
    const double arrived = goes_by_calls ? delta->nfs_calls : least_seen(job, delta, arrivals_of);
    if (!sends_each_request(job->step) || arrived >= PROVEN_SHARE * row->ops)
        return NULL;
    if (job->engine->writes)
        return known(arrived) ? "the device saw fewer writes than were made stable" : NULL;
    if (!known(arrived) && own_bytes(job, delta) < 2 * row->bytes)
        return NULL;
    return "many reads were served from the cache, since each miss fetched more than its own "
           "block: compression, or a --block below a page";
}

static const char *byte_distrust(const struct job *job, const struct counter_delta *delta,
                                 const struct probe_row *row)
{
    const double proven = min_known(least_seen(job, delta, bytes_of), own_bytes(job, delta));
    if (!known(proven))
        return "no counter can confirm that a disk was reached";
    if (proven >= PROVEN_SHARE * row->bytes)
        return NULL;
    if (job->engine->writes)
        return "the writes stayed in memory: the device saw less than was written";
    if (job->step->mode == MODE_DIRECT)
        return "the reads were served from memory: holes, unwritten extents, compression, or "
               "O_DIRECT ignored";
    return "the reads were served from memory: holes, unwritten extents, compression, or pages "
           "that could not be evicted";
}

/* ZFS commits all that has changed every few seconds, in many small writes and several copies, so
 * the disks' counters alone could pass for the proof of syncs that did nothing. */
static const char *zfs_sync_distrust(const struct counter_delta *delta, const struct probe_row *row)
{
    if (delta->zfs_commits < PROVEN_SHARE * row->ops)
        return "ZFS did not commit its log for each sync, as with sync=disabled";
    if (!known(row->device_ops))
        return "no counter can confirm that a disk was reached";
    return NULL;
}

static const char *zfs_distrust(const struct job *job, const struct counter_delta *delta,
                                const struct probe_row *row, bool bypasses_cache)
{
    if (job->engine->makes_files)
        return job->step->synchronous ? zfs_sync_distrust(delta, row) : NULL;
    if (job->engine->writes && (job->step->synchronous || !bypasses_cache))
        return "ZFS does not log the writes to a file without a name, as the scratch file is, so "
               "no sync waits for them; 'dmon probe metadata' times durable writes";
    if (!bypasses_cache)
        return "ZFS may serve these reads from its ARC, which cannot be emptied, and only direct "
               "reads from 2.3.2 get past it; probe a disk of the pool";
    return NULL;
}

static const char *warm_distrust(const struct job *job, const struct counter_delta *delta,
                                 const struct probe_row *row)
{
    const double allowed = (1 - PROVEN_SHARE) * row->bytes;
    if (job->target->on_zfs && row->device_bytes > allowed)
        return "the pool's disks were read meanwhile, by others or because the working set did "
               "not stay in the ARC; try a smaller --size";
    if (!job->target->on_zfs && delta->own.read > allowed)
        return "the working set did not stay in the cache; try a smaller --size";
    return NULL;
}

static const char *memory_distrust(const struct verifier *verifier, const struct job *job,
                                   const struct counter_delta *delta, const struct probe_row *row)
{
    const struct step *step = job->step;
    const struct target *target = job->target;
    const bool bypasses_cache = step->mode == MODE_DIRECT && target->direct_is_real;
    if (step->mode == MODE_WARM)
        return warm_distrust(job, delta, row);
    if (verifier->devices.on_zfs_volume && !job->engine->writes)
        return "a ZFS volume counts the reads that the ARC serves too, so nothing shows that a "
               "disk was reached; probe a disk of the pool";
    const char *on_zfs = target->on_zfs ? zfs_distrust(job, delta, row, bypasses_cache) : NULL;
    if (on_zfs != NULL)
        return on_zfs;
    if (step->mode == MODE_DIRECT && step->source == SOURCE_TARGET && !bypasses_cache)
        return "the filesystem ignores or refuses O_DIRECT here; try --mode cold";
    const char *reason = job->engine->makes_files ? NULL : byte_distrust(job, delta, row);
    return reason != NULL ? reason : request_distrust(job, delta, row);
}

bool trust_shared_cpu(const struct counter_delta *delta, const struct probe_row *row)
{
    return delta->queued_s > max_known(QUEUED_FLOOR_S, QUEUED_SHARE * row->real_s);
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

/* Writes the reason, if there is one, into the row's note. */
static enum distrust find_distrust(const struct verifier *verifier, const struct job *job,
                                   const struct counter_delta *delta, struct probe_row *row)
{
    const char *in_memory = verifier->devices.in_memory;
    if (in_memory[0] != '\0') {
        text_format(row->note, sizeof row->note, "%s, so no disk was measured", in_memory);
        return DISTRUST_MEMORY;
    }
    text_copy(row->note, sizeof row->note, text_or(memory_distrust(verifier, job, delta, row), ""));
    if (row->note[0] != '\0')
        return DISTRUST_MEMORY;
    if (job->step->mode == MODE_WARM)
        return DISTRUST_NONE;
    const struct own_limit *limit = binding_limit(verifier, delta);
    if (limit != NULL) {
        text_format(row->note, sizeof row->note,
                    "it measured a cgroup's limit and not the disk: %s", limit->text);
        return DISTRUST_LIMITED;
    }
    if (delta->array_work[0] != '\0')
        text_format(row->note, sizeof row->note,
                    "%s meanwhile; try again when /proc/mdstat shows it idle", delta->array_work);
    else if (has_foreign_load(verifier, job, delta, row))
        text_format(row->note, sizeof row->note,
                    "much foreign I/O ran on the device%s meanwhile; try again when it is quiet",
                    verifier->devices.sets[SET_BOTTOM].count > 0 ? ", or on the disks under it,"
                                                                 : "");
    return row->note[0] != '\0' ? DISTRUST_DISTURBED : DISTRUST_NONE;
}

enum distrust trust_judge(const struct verifier *verifier, const struct job *job,
                          const struct counter_delta *delta, struct probe_row *row)
{
    enum distrust distrust = DISTRUST_NONE;
    if (job->step->source != SOURCE_NULL && job->step->source != SOURCE_ZERO) {
        const struct delta *own = &delta->sets[SET_OWN];
        const struct op_delta *seen = &own->op[job->engine->writes ? OP_WRITE : OP_READ];
        row->device_ops = seen->requests;
        row->device_bytes = bytes_of(seen);
        row->device_flushes =
            verifier->devices.counts_flushes ? own->op[OP_FLUSH].requests : UNKNOWN;
        distrust = find_distrust(verifier, job, delta, row);
    }
    /* The kernel's threads that serve the probe's own requests take its CPU too, but those are a
     * part of the storage, and they rest when it does. */
    if (distrust == DISTRUST_NONE && trust_shared_cpu(delta, row) && verifier_cpu_is_contended()) {
        text_copy(row->note, sizeof row->note,
                  "other work kept the probe off the CPU for over a fifth of a step, so its times "
                  "are too long");
        distrust = DISTRUST_DISTURBED;
    }
    row->trusted = distrust == DISTRUST_NONE;
    return distrust;
}
