/* Runs steps. A step is a few rounds, whose spread shows how steady it was. Within a round, only
 * the requests are timed, not what prepares the cache for them. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collect/files/extents.h"
#include "collect/files/residency.h"
#include "probes/session.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/worker.h"

enum { ROUNDS = 5 };
#define MOST_BUFFER GIB
#define UNSTEADY_PCT 50.0
/* Drives and controllers have caches of up to about this size. */
#define DRIVE_CACHE_BYTES (256 * MIB)
/* How long to wait for requests in flight: the last one's accounting, or a tail of read-ahead. */
#define SETTLE_NS (5 * NS_PER_MS)
#define SETTLE_CACHED_NS (300 * NS_PER_MS)
/* A step this short is tried once more if others disturbed it. */
#define RETRY_BELOW_NS (2 * NS_PER_S)

struct run {
    struct job job;
    struct session *session;
    char skip[160];
    bool opened, interleaved;
    int64_t time_ns, spent_ns, sync_ns;
    double user_s, sys_s;
    struct probe_counters counters;
    struct counter_delta delta;
    double round_ops_s[MAX_ROUNDS], round_p50_us[MAX_ROUNDS];
    size_t rounds;
};

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, size_t count)
{
    if (count == 0)
        return UNKNOWN;
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static int open_flags(const struct job *job)
{
    return (job->engine->writes ? O_WRONLY : O_RDONLY) | (job->step->synchronous ? O_DSYNC : 0) |
           (job->step->mode == MODE_DIRECT ? O_DIRECT : 0);
}

/* The same part of the device as the file lies on, since a thin or trimmed part answers faster. */
static bool open_device(struct run *run)
{
    struct job *job = &run->job;
    struct error reason;
    const struct target *target = job->target;
    job->fd = target_open_device(target, &reason);
    if (job->fd < 0) {
        text_copy_elided(run->skip, sizeof run->skip, reason.text);
        return true;
    }
    struct stretch stretch = {0, target->length_bytes};
    if (target->kind != TARGET_DEVICE)
        stretch = extents_longest_stretch(target->fd);
    job->base = stretch.start;
    job->span_bytes = MIN(job->span_bytes, stretch.length);
    if (job->span_bytes < job->step->block_bytes)
        text_copy(
            run->skip, sizeof run->skip,
            "the filesystem names no place where a whole block of the file lies on the device");
    return fcntl(job->fd, F_SETFL, open_flags(job)) == 0;
}

static bool open_source(struct run *run)
{
    struct job *job = &run->job;
    if (job->engine->makes_files)
        return true;
    if (job->step->source == SOURCE_DEVICE)
        return open_device(run);
    if (job->step->source != SOURCE_TARGET)
        job->fd = open(job->step->source == SOURCE_NULL ? "/dev/null" : "/dev/zero",
                       O_RDONLY | O_CLOEXEC);
    else
        job->fd = target_reopen(job->target, open_flags(job));
    if (job->fd < 0 && errno == EINVAL && job->step->mode == MODE_DIRECT) {
        run->session->target.direct_is_real = false;
        job->fd = target_reopen(job->target, open_flags(job) & ~O_DIRECT);
    }
    return job->fd >= 0;
}

static bool read_through(const struct job *job)
{
    const uint64_t chunk =
        MIN(MIB, job->span_bytes / job->step->block_bytes * job->step->block_bytes);
    char *buffer = io_buffer_new(chunk, 0);
    bool read = buffer != NULL;
    for (uint64_t at = 0; read && at < job->span_bytes && !worker_cancelled; at += chunk)
        read = pread(job->fd, buffer, chunk, (off_t)(job->base + at)) >= 0;
    const int reason = errno;
    free(buffer);
    errno = reason;
    return read;
}

static void end_pass(struct run *run)
{
    const int reason = errno;
    if (run->opened && run->job.engine->close != NULL)
        run->job.engine->close(&run->job);
    run->opened = false;
    io_close(&run->job.fd);
    errno = reason;
}

static bool evict(const struct run *run)
{
    const struct job *job = &run->job;
    struct probe_counters ignored;
    /* Pages that are still being read ahead cannot go. Of a file all must go, since a range that
     * cuts a large folio frees none of it; a device's other pages are its filesystem's. */
    verifier_read(&run->session->verifier, SETTLE_CACHED_NS, &ignored);
    const bool is_device = job->step->source == SOURCE_DEVICE || job->target->kind == TARGET_DEVICE;
    return residency_evict(job->fd, job->base, is_device ? job->span_bytes + 64 * MIB : 0);
}

/* Each pass gets a new descriptor, since a file takes its read-ahead state when it is opened. */
static bool begin_pass(struct run *run)
{
    static const int advice[] = {POSIX_FADV_NORMAL, POSIX_FADV_RANDOM, POSIX_FADV_SEQUENTIAL};
    struct job *job = &run->job;
    const struct step *step = job->step;
    end_pass(run);
    const bool has_source = open_source(run);
    if (run->skip[0] != '\0')
        return true;
    if (!has_source)
        return false;
    if (step->mode == MODE_COLD && !evict(run))
        return false;
    if (step->appends && ftruncate(job->fd, 0) != 0)
        return false;
    const bool fills_cache = (step->mode == MODE_WARM || step->primes) && job->fd >= 0;
    if (fills_cache && !read_through(job))
        return false;
    if (step->advice != ADVICE_NORMAL) {
        errno = posix_fadvise(job->fd, 0, 0, advice[step->advice]);
        if (errno != 0)
            return false;
    }
    job->pass_done = 0;
    run->opened = job->engine->open == NULL || job->engine->open(job);
    return run->opened;
}

static void check_feasible(struct run *run)
{
    const struct job *job = &run->job;
    const uint64_t block = job->step->block_bytes;
    if (job->span_bytes < block)
        text_format(run->skip, sizeof run->skip, "the working set, %s, is shorter than a block",
                    say_bytes((double)job->span_bytes).text);
    else if (job->step->mode == MODE_DIRECT && block % job->target->alignment_bytes != 0)
        text_format(run->skip, sizeof run->skip,
                    "direct I/O here needs a multiple of %" PRIu32 " bytes",
                    job->target->alignment_bytes);
    else if (block * MAX(job->step->depth, 1) > MOST_BUFFER)
        text_format(run->skip, sizeof run->skip, "the buffers would take more than 1 GB");
    else if (job->step->source == SOURCE_TARGET && job->engine == &engine_mapped &&
             job->span_bytes > SIZE_MAX / 2)
        text_format(run->skip, sizeof run->skip, "the working set is too large to map");
}

static bool start_run(struct run *run, struct session *session, const struct step *step)
{
    struct job *job = &run->job;
    run->session = session;
    run->delta = counter_delta_unknown();
    run->time_ns = step->time_ns > 0 ? step->time_ns : session->request.time_ns;
    job->step = step;
    job->target = &session->target;
    job->engine = step->engine != NULL ? step->engine : &engine_read;
    job->fd = -1;
    job->span_bytes = step->span_bytes > 0 ? step->span_bytes : session->working_set_bytes;
    check_feasible(run);
    if (run->skip[0] != '\0')
        return true;
    job->buffer_bytes = step->block_bytes * MAX(step->depth, 1);
    if (job->engine->writes)
        job->buffer_bytes = MAX(job->buffer_bytes, WRITE_POOL_BYTES);
    job->buffer =
        io_buffer_new(job->buffer_bytes, session->request.seed + session->result.row_count);
    if (job->buffer == NULL || !begin_pass(run))
        return false;
    if (run->skip[0] != '\0')
        return true;
    job_plan_passes(job, session->request.seed + session->result.row_count + step->block_bytes);
    if (job->engine->writes)
        run->delta.idle_load_s = verifier_idle_load(&session->verifier);
    else if (step->mode == MODE_DIRECT) /* a first read looks up extents and wakes the device */
        return engine_read.transfer(job, job->base + (job->slots - 1) * step->block_bytes);
    return true;
}

static bool sync_job(struct job *job)
{
    return job->engine->sync == NULL || worker_cancelled || job->engine->sync(job);
}

static bool run_stretch(struct run *run, int64_t length_ns)
{
    struct job *job = &run->job;
    const struct engine *engine = job->engine;
    struct rusage before;
    struct rusage after;
    const double queued_s = verifier_queued_s();
    if (getrusage(RUSAGE_SELF, &before) != 0)
        return false;
    const int64_t start_ns = clock_now_ns();
    bool (*const run_requests)(struct job *, int64_t) =
        engine->run != NULL ? engine->run : job_run_serially;
    if (!run_requests(job, start_ns + length_ns))
        return false;
    if (engine->flush != NULL && !engine->flush(job))
        return false;
    if (job->step->sync_counts && !sync_job(job))
        return false;
    const int64_t end_ns = clock_now_ns();
    if (getrusage(RUSAGE_SELF, &after) != 0)
        return false;
    job->real_ns += end_ns - start_ns;
    run->user_s += timeval_seconds(after.ru_utime) - timeval_seconds(before.ru_utime);
    run->sys_s += timeval_seconds(after.ru_stime) - timeval_seconds(before.ru_stime);
    run->delta.queued_s += verifier_queued_s() - queued_s;
    if (job->step->sync_counts || engine->sync == NULL)
        return true;
    const int64_t sync_start_ns = clock_now_ns();
    const bool synced = sync_job(job);
    run->sync_ns += clock_now_ns() - sync_start_ns;
    return synced;
}

static void note_round(struct run *run, uint64_t ops, int64_t real_ns, double load)
{
    static double samples[ROUND_SAMPLES];
    if (ops == 0)
        return;
    run->delta.least_load_per_op = min_known(run->delta.least_load_per_op, load / (double)ops);
    for (size_t i = 0; i < run->job.sample_count; i++)
        samples[i] = run->job.samples_us[i];
    run->round_p50_us[run->rounds] = median_of(samples, run->job.sample_count);
    run->round_ops_s[run->rounds++] = ratio((double)ops, seconds_of(real_ns));
}

static bool run_round(struct run *run, size_t round, size_t rounds)
{
    struct job *job = &run->job;
    const struct step *step = job->step;
    const int64_t share_ns = run->time_ns * (int64_t)(round + 1) / (int64_t)rounds;
    /* Interleaved steps need every round; a step on its own leaves out those it has no time for. */
    if (run->skip[0] != '\0' || (job->ops > 0 && run->spent_ns >= share_ns && !run->interleaved))
        return true;
    const uint64_t ops_before = job->ops;
    const int64_t real_before_ns = job->real_ns;
    job->ops_limit = step->once ? (job->pass_ops * (round + 1) + rounds - 1) / rounds : UINT64_MAX;
    job->sample_count = 0;
    /* Read-ahead goes on between rounds, so the counting must not pause unless another step ran. */
    if (round == 0 || run->interleaved)
        verifier_read(&run->session->verifier, 0, &run->counters);
    const int64_t origin_ns = clock_now_ns() - run->spent_ns;
    do {
        const bool needs_new_pass = !job->wraps && !step->once && job->pass_done == job->pass_ops;
        if (needs_new_pass && !begin_pass(run))
            return false;
        if (!run_stretch(run, share_ns - run->spent_ns))
            return false;
        run->spent_ns = clock_now_ns() - origin_ns;
    } while (run->spent_ns < share_ns && job->ops < job->ops_limit && !worker_cancelled);
    /* A wait between rounds would let read-ahead get on unseen, so only the last one waits. */
    const bool last = round + 1 == rounds || run->spent_ns >= run->time_ns;
    int64_t settle_ns = SETTLE_NS;
    if (step->mode == MODE_COLD || job->engine->writes)
        settle_ns = last ? SETTLE_CACHED_NS : 0;
    const double load_before = or_zero(load_of_all(counter_delta_of_disks(&run->delta)));
    verifier_add_delta(&run->session->verifier, settle_ns, &run->counters, &run->delta);
    const double load = load_of_all(counter_delta_of_disks(&run->delta)) - load_before;
    note_round(run, job->ops - ops_before, job->real_ns - real_before_ns, load);
    return !worker_cancelled;
}

/* Half the range of the rounds' speeds, as a share of their median. */
static double spread_pct(const struct run *run)
{
    double speeds[MAX_ROUNDS];
    memcpy(speeds, run->round_ops_s, sizeof speeds);
    const double median = median_of(speeds, run->rounds);
    return run->rounds >= 2 ? 50 * ratio(speeds[run->rounds - 1] - speeds[0], median) : UNKNOWN;
}

static void fill_row(const struct run *run, struct probe_row *row)
{
    const struct job *job = &run->job;
    const bool moves_data = job->step->source != SOURCE_NULL && !job->engine->makes_files;
    row->ops = (double)job->ops;
    row->bytes = moves_data ? (double)(job->ops * job->step->block_bytes) : UNKNOWN;
    row->real_s = seconds_of(job->real_ns);
    row->user_s = run->user_s;
    row->sys_s = run->sys_s;
    row->ops_s = ratio(row->ops, row->real_s);
    row->kib_s = ratio(row->bytes / 1024, row->real_s);
    row->spread_pct = spread_pct(run);
    row->mean_us = job->histogram.count == job->ops && !job->step->sync_counts
                       ? ratio((double)job->histogram.sum_ns / 1000, row->ops)
                       : ratio(row->real_s * 1e6, row->ops);
    row->p50_us = histogram_percentile_ns(&job->histogram, 50) / 1000;
    row->p99_us = histogram_percentile_ns(&job->histogram, 99) / 1000;
    if (job->engine->writes)
        row->stable_kib_s = ratio(row->bytes / 1024, seconds_of(job->real_ns + run->sync_ns));
}

static bool read_only_zeros(const struct job *job)
{
    const bool reads_disk = job->step->mode == MODE_DIRECT && !job->engine->writes &&
                            job->target->kind == TARGET_DEVICE && job->step->block_bytes >= 512;
    return reads_disk && job->buffer[0] == 0 &&
           memcmp(job->buffer, job->buffer + 1, job->step->block_bytes - 1) == 0;
}

/* The counters cannot tell a drive's cache from its medium. */
static bool may_fit_drive_cache(const struct run *run)
{
    const struct job *job = &run->job;
    const bool reads_disk =
        !job->engine->writes && (job->step->mode == MODE_DIRECT || job->step->mode == MODE_COLD);
    if (!reads_disk || run->session->request.probe->seeks_drive_cache)
        return false;
    const bool repeated = job->ops > job->pass_ops + job->pass_ops / 2;
    const bool just_written = job->target->kind == TARGET_DIRECTORY;
    return (repeated && job->span_bytes < DRIVE_CACHE_BYTES) ||
           (just_written && job->span_bytes < DRIVE_CACHE_BYTES / 4);
}

static void warn_of(const struct run *run, const struct probe_row *row)
{
    struct probe_result *result = &run->session->result;
    if (!row->trusted) {
        result->trusted = false;
        probe_result_warn(result, "%s", row->note);
    }
    if (row->trusted && may_fit_drive_cache(run))
        probe_result_warn(result, "the working set is small, so the drive's own cache may have "
                                  "served it; try a --size of 1G or more");
    if (row->trusted && trust_shared_cpu(&run->delta, row))
        probe_result_warn(result, "the probe shared its CPU, most likely with the kernel's work on "
                                  "its own requests, so the CPU may be the limit");
    if (row->spread_pct > UNSTEADY_PCT && row->real_s > 0.1)
        probe_result_warn(
            result,
            "the rounds of some steps differ by more than their mean speed; see the column +-%%");
    if (read_only_zeros(&run->job))
        probe_result_warn(result, "some reads gave only zeros; a trimmed or thin region answers "
                                  "without reading the medium");
    if (text_empty(probe_figure_find(&result->setup, "engine")->text) || run->job.step->depth > 0)
        probe_figure_set_text(&result->setup, "engine", run->job.engine->name);
}

static enum distrust finish_run(struct run *run, struct outcome *outcome)
{
    const struct step *step = run->job.step;
    *outcome = (struct outcome){.histogram = run->job.histogram, .rounds = run->rounds};
    memcpy(outcome->round_p50_us, run->round_p50_us, sizeof outcome->round_p50_us);
    if (run->skip[0] != '\0') {
        outcome->row = session_skip(run->session, step, run->skip);
        return DISTRUST_NONE;
    }
    if (run->delta.idle_load_s > 0) /* what is there both before and after is not the probe's */
        run->delta.idle_load_s =
            min_known(run->delta.idle_load_s, verifier_idle_load(&run->session->verifier));
    outcome->row = session_add_row(run->session, step);
    fill_row(run, outcome->row);
    return trust_judge(&run->session->verifier, &run->job, &run->delta, outcome->row);
}

static bool step_failed(const struct run *run)
{
    struct session *session = run->session;
    const int reason = errno;
    error_set(&session->result.error, reason, false, "the step %s failed on %s",
              run->job.step->name, session->target.path);
    if (reason == ENOSPC || reason == EDQUOT)
        error_hint(&session->result.error, "free some space, or try a smaller --size");
    else if (reason == EIO)
        error_hint(&session->result.error, "see the kernel's log");
    return false;
}

static bool run_rounds(struct session *session, struct run *runs, const struct step *steps,
                       size_t count, size_t rounds)
{
    for (size_t i = 0; i < count; i++) {
        runs[i].interleaved = count > 1;
        if (!start_run(&runs[i], session, &steps[i]))
            return step_failed(&runs[i]);
    }
    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            if (!run_round(&runs[i], round, rounds))
                return step_failed(&runs[i]);
    return true;
}

enum attempt { ATTEMPT_FAILED, ATTEMPT_DONE, ATTEMPT_DISTURBED };

/* ATTEMPT_DISTURBED leaves no rows, since another try may do better. */
static enum attempt try_steps(struct session *session, const struct step *steps, size_t count,
                              size_t rounds, struct outcome *outcomes, bool may_retry)
{
    struct run *runs = memory_new(count, sizeof *runs);
    const size_t rows_before = session->result.row_count;
    const bool ran = run_rounds(session, runs, steps, count, rounds);
    enum attempt attempt = ran ? ATTEMPT_DONE : ATTEMPT_FAILED;
    for (size_t i = 0; ran && i < count; i++) {
        const enum distrust distrust = finish_run(&runs[i], &outcomes[i]);
        const bool repeatable =
            runs[i].time_ns <= RETRY_BELOW_NS && !runs[i].job.engine->makes_files;
        if (distrust == DISTRUST_DISTURBED && repeatable && may_retry && session->result.trusted)
            attempt = ATTEMPT_DISTURBED;
    }
    if (attempt == ATTEMPT_DISTURBED)
        session->result.row_count = rows_before;
    for (size_t i = 0; i < count && runs[i].session != NULL; i++) {
        if (attempt == ATTEMPT_DONE && !outcomes[i].row->skipped)
            warn_of(&runs[i], outcomes[i].row);
        end_pass(&runs[i]);
        free(runs[i].job.buffer);
    }
    free(runs);
    return attempt;
}

bool driver_interleave(struct session *session, const struct step *steps, size_t count,
                       size_t rounds, struct outcome *outcomes)
{
    session_report(session, "%s%s", steps[0].name, count > 1 ? " and others, in turns" : "");
    enum attempt attempt = try_steps(session, steps, count, rounds, outcomes, true);
    if (attempt == ATTEMPT_DISTURBED)
        attempt = try_steps(session, steps, count, rounds, outcomes, false);
    return attempt == ATTEMPT_DONE;
}

struct probe_row *driver_run(struct session *session, const struct step *step,
                             struct outcome *outcome)
{
    struct outcome own = {0};
    outcome = outcome != NULL ? outcome : &own;
    if (!driver_interleave(session, step, 1, ROUNDS, outcome))
        return NULL;
    return outcome->row;
}
