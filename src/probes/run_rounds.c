/* Times a run's jobs, round by round. A round is several stretches if a pass ends within it. */
#include <sys/resource.h>

#include "probes/fit.h"
#include "probes/run.h"
#include "util/clock.h"
#include "util/worker.h"

void run_begin_measurement(struct run *run, int64_t time_ns)
{
    const struct counter_delta before = run->delta;
    run->delta = counter_delta_unknown();
    run->delta.idle_load_s = before.idle_load_s;
    run->delta.least_load_factor = before.least_load_factor;
    run->time_ns = time_ns;
    run->spent_ns = run->real_ns = run->sync_ns = 0;
    run->user_s = run->sys_s = 0;
    for (size_t i = 0; i < run->part_count; i++)
        run->parts[i] = (struct part){run->parts[i].step, run->parts[i].jobs, .real_ns = 0};
}

static bool sync_job(struct job *job)
{
    const bool has_sync = step_makes(job->step, OP_WRITE) && job->engine->sync != NULL;
    return !has_sync || worker_cancelled || job->engine->sync(job);
}

static bool do_stretch(struct job *job)
{
    if (!job_run(job))
        return false;
    if (job->engine->flush != NULL && !job->engine->flush(job))
        return false;
    if (job->step->sync == SYNC_TIMED && !sync_job(job))
        return false;
    job->ended_ns = clock_now_ns();
    return true;
}

/* A part's time runs until its last job has ended, whatever those beside it still wait for. */
static void add_times(struct run *run, int64_t start_ns)
{
    int64_t longest_ns = 0;
    for (struct part *part = run->parts; part < run->parts + run->part_count; part++) {
        int64_t took_ns = 0;
        for (uint32_t i = 0; i < step_jobs(part->step); i++)
            took_ns = MAX(took_ns, part->jobs[i].ended_ns - start_ns);
        part->real_ns += took_ns;
        longest_ns = MAX(longest_ns, took_ns);
    }
    run->real_ns += longest_ns;
    run->timed_ns += longest_ns;
}

static bool sync_apart(struct run *run)
{
    if (run->step->sync != SYNC_APART || !step_any_writes(run->step))
        return true;
    const int64_t start_ns = clock_now_ns();
    const bool synced = job_threads_each(&run->threads, sync_job);
    run->sync_ns += clock_now_ns() - start_ns;
    return synced;
}

static bool run_stretch(struct run *run, int64_t length_ns)
{
    struct rusage before;
    struct rusage after;
    const double queued_s = verifier_queued_s();
    if (getrusage(RUSAGE_SELF, &before) != 0)
        return false;
    const int64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < run->job_count; i++) {
        run->jobs[i].origin_ns = start_ns - run->timed_ns;
        run->jobs[i].until_ns = start_ns + length_ns;
    }
    if (!job_threads_each(&run->threads, do_stretch) || getrusage(RUSAGE_SELF, &after) != 0)
        return false;
    add_times(run, start_ns);
    run->user_s += timeval_seconds(after.ru_utime) - timeval_seconds(before.ru_utime);
    run->sys_s += timeval_seconds(after.ru_stime) - timeval_seconds(before.ru_stime);
    run->delta.queued_s += verifier_queued_s() - queued_s;
    return sync_apart(run);
}

static double median_us(const struct job_figures *figures)
{
    static double samples[ROUND_SAMPLES];
    for (size_t i = 0; i < figures->sample_count; i++)
        samples[i] = figures->samples_us[i];
    return median_of(samples, figures->sample_count);
}

/* Moves the jobs' figures into the part's, and returns the number of requests. */
static uint64_t collect_round(struct part *part, enum op op)
{
    struct op_totals *totals = &part->totals[op];
    struct histogram times = {0};
    uint64_t ops = 0;
    const double p50_us = median_us(&part->jobs[0].figures[op]);
    for (uint32_t i = 0; i < step_jobs(part->step); i++) {
        struct job_figures *figures = &part->jobs[i].figures[op];
        ops += figures->ops;
        histogram_merge(&times, &figures->histogram);
        figures->histogram = (struct histogram){0};
        figures->ops = figures->sample_count = 0;
    }
    if (ops == 0)
        return 0;
    totals->ops += ops;
    histogram_merge(&totals->histogram, &times);
    totals->round_ops_s[totals->rounds] =
        ratio((double)ops, seconds_of(part->real_ns - part->noted_ns));
    totals->round_p50_us[totals->rounds] = p50_us;
    totals->round_p99_us[totals->rounds++] = histogram_percentile_ns(&times, 99) / 1000;
    return ops;
}

static void note_round(struct run *run, double disk_load)
{
    double own_load = 0;
    for (struct part *part = run->parts; part < run->parts + run->part_count; part++) {
        for (enum op op = OP_READ; op <= OP_WRITE; op++) {
            const double ops = (double)collect_round(part, op);
            own_load += load_of(ops, ops * (double)step_request_bytes(part->step, op));
        }
        part->noted_ns = part->real_ns;
    }
    run->delta.least_load_factor =
        min_known(run->delta.least_load_factor, ratio(disk_load, own_load));
}

static bool needs_new_pass(const struct run *run)
{
    for (const struct job *job = run->jobs; job < run->jobs + run->job_count; job++)
        if (!job->wraps && !job->step->once && job->pass_done == job->pass_ops)
            return true;
    return false;
}

static bool is_below_limit(const struct run *run)
{
    for (size_t i = 0; i < run->job_count; i++)
        if (run->jobs[i].ops < run->jobs[i].ops_limit)
            return true;
    return false;
}

/* A wait between rounds would let read-ahead get on unseen, so only the last one waits. */
static int64_t settle_time_ns(const struct run *run, bool is_last)
{
    const struct step *step = run->step;
    if (step->mode != MODE_COLD && (!step_any_writes(step) || step->sync == SYNC_NEVER))
        return SETTLE_NS;
    return is_last ? SETTLE_CACHED_NS : 0;
}

static double disk_load(const struct run *run)
{
    return load_of_all(counter_delta_of_disks(&run->delta));
}

bool run_round(struct run *run, size_t round, size_t rounds)
{
    const struct verifier *verifier = &run->session->verifier;
    const int64_t share_ns = run->time_ns * (int64_t)(round + 1) / (int64_t)rounds;
    /* Interleaved steps need every round; a step on its own leaves out those it has no time for. */
    if (run->skip[0] != '\0' || (round > 0 && run->spent_ns >= share_ns && !run->interleaved))
        return true;
    for (struct job *job = run->jobs; job < run->jobs + run->job_count; job++)
        job->ops_limit =
            job->step->once ? (job->pass_ops * (round + 1) + rounds - 1) / rounds : UINT64_MAX;
    /* Read-ahead goes on between rounds, so the counting must not pause unless another step ran. */
    if (round == 0 || run->interleaved)
        verifier_read(verifier, 0, &run->counters);
    const int64_t origin_ns = clock_now_ns() - run->spent_ns;
    do {
        if (needs_new_pass(run) && !run_begin_pass(run))
            return false;
        if (!run_stretch(run, share_ns - run->spent_ns))
            return false;
        run->spent_ns = clock_now_ns() - origin_ns;
    } while (run->spent_ns < share_ns && is_below_limit(run) && !worker_cancelled);
    const bool is_last = round + 1 == rounds || run->spent_ns >= run->time_ns;
    const double load_before = or_zero(disk_load(run));
    verifier_add_delta(verifier, settle_time_ns(run, is_last), &run->counters, &run->delta);
    note_round(run, disk_load(run) - load_before);
    return !worker_cancelled;
}
