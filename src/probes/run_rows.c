/* Turns a run's figures into rows, one for each direction of each part, with one judgement for all.
 */
#include "probes/fit.h"
#include "probes/run.h"
#include "util/clock.h"
#include "util/text.h"

#define UNSTEADY_PCT 50.0
/* Drives and controllers have caches of up to about this size. */
#define DRIVE_CACHE_BYTES (256 * MIB)

/* Half the range of the rounds' figures, as a share of their median. */
static double spread_pct(const double figures[MAX_ROUNDS], size_t rounds)
{
    double sorted[MAX_ROUNDS];
    memcpy(sorted, figures, sizeof sorted);
    const double median = median_of(sorted, rounds);
    return rounds >= 2 ? 50 * ratio(sorted[rounds - 1] - sorted[0], median) : UNKNOWN;
}

static void fill_row(const struct run *run, const struct part *part, enum op op,
                     struct probe_row *row)
{
    const struct step *step = part->step;
    const struct op_totals *totals = &part->totals[op];
    const struct histogram *times = &totals->histogram;
    const bool moves_data = step->source != SOURCE_NULL && !part->jobs->engine->makes_files;
    row->ops = (double)totals->ops;
    row->bytes = moves_data ? (double)(totals->ops * step_request_bytes(step, op)) : UNKNOWN;
    row->real_s = seconds_of(part->real_ns);
    row->user_s = run->user_s;
    row->sys_s = run->sys_s;
    row->queued_s = run->delta.queued_s;
    row->ops_s = ratio(row->ops, row->real_s);
    row->kib_s = ratio(row->bytes / 1024, row->real_s);
    row->spread_pct = spread_pct(totals->round_ops_s, totals->rounds);
    row->p99_spread_pct = spread_pct(totals->round_p99_us, totals->rounds);
    row->mean_us = times->count == totals->ops && step->sync != SYNC_TIMED
                       ? ratio((double)times->sum_ns / 1000, row->ops)
                       : ratio(row->real_s * 1e6 * step_jobs(step), row->ops);
    row->p50_us = histogram_percentile_ns(times, 50) / 1000;
    row->p99_us = histogram_percentile_ns(times, 99) / 1000;
    if (op == OP_WRITE && step->sync != SYNC_NEVER)
        row->stable_kib_s = ratio(row->bytes / 1024, seconds_of(part->real_ns + run->sync_ns));
}

static struct step_work work_of(const struct run *run)
{
    const struct target *target = &run->session->target;
    struct step_work work = {run->step, target, run->jobs->engine->makes_files,
                             .real_s = seconds_of(run->real_ns)};
    for (const struct part *part = run->parts; part < run->parts + run->part_count; part++) {
        for (enum op op = OP_READ; op <= OP_WRITE; op++) {
            const double block_bytes = (double)step_request_bytes(part->step, op);
            const double ops = (double)part->totals[op].ops;
            work.op[op].ops += ops;
            work.op[op].bytes += ops * block_bytes;
            work.op[op].pieces += ops * max_known(1, ceil(block_bytes / target->unsplit_bytes));
        }
    }
    return work;
}

/* The device's counters cannot be shared out between parts that go the same way. */
static void fill_device_figures(const struct run *run, enum op op, struct probe_row *row)
{
    const struct op_delta *seen = run->delta.sets[SET_OWN].op;
    size_t parts = 0;
    for (size_t i = 0; i < run->part_count; i++)
        parts += step_makes(run->parts[i].step, op);
    if (parts > 1 || run->step->source == SOURCE_NULL || run->step->source == SOURCE_ZERO)
        return;
    row->device_ops = seen[op].requests;
    row->device_bytes = seen[op].sectors * SECTOR_BYTES;
    const bool owns_flushes = op == OP_WRITE || !step_any_writes(run->step);
    if (owns_flushes && run->session->verifier.devices.counts_flushes)
        row->device_flushes = seen[OP_FLUSH].requests;
}

static void keep_first_times(const struct run *run, struct outcome *outcome)
{
    const enum op op = step_makes(run->step, OP_READ) ? OP_READ : OP_WRITE;
    const struct op_totals *totals = &run->parts[0].totals[op];
    outcome->histogram = run->parts[0].totals[OP_READ].histogram;
    histogram_merge(&outcome->histogram, &run->parts[0].totals[OP_WRITE].histogram);
    outcome->rounds = totals->rounds;
    memcpy(outcome->round_p50_us, totals->round_p50_us, sizeof outcome->round_p50_us);
}

enum distrust run_add_rows(struct run *run, struct outcome *outcome)
{
    struct session *session = run->session;
    const size_t rows_before = session->result.row_count;
    *outcome = (struct outcome){.row = session_add_rows(session, run->step, run->skip)};
    outcome->row_count = session->result.row_count - rows_before;
    if (run->skip[0] != '\0')
        return DISTRUST_NONE;
    keep_first_times(run, outcome);
    if (run->delta.idle_load_s > 0) /* what is there both before and after is not the probe's */
        run->delta.idle_load_s =
            min_known(run->delta.idle_load_s, verifier_idle_load(&session->verifier));
    const struct step_work work = work_of(run);
    const struct judgement judgement = trust_judge(&session->verifier, &work, &run->delta);
    struct probe_row *row = outcome->row;
    for (const struct part *part = run->parts; part < run->parts + run->part_count; part++)
        for (enum op op = OP_READ; op <= OP_WRITE; op++) {
            if (!step_makes(part->step, op))
                continue;
            fill_row(run, part, op, row);
            fill_device_figures(run, op, row);
            row->trusted = judgement.distrust == DISTRUST_NONE;
            text_copy(row->note, sizeof row->note, judgement.reason);
            row++;
        }
    return judgement.distrust;
}

static bool read_only_zeros(const struct job *job)
{
    const bool reads_disk = job->step->mode == MODE_DIRECT && job->target->kind == TARGET_DEVICE &&
                            job->step->block_bytes >= 512;
    return reads_disk && job->buffer[0] == 0 &&
           memcmp(job->buffer, job->buffer + 1, job->step->block_bytes - 1) == 0;
}

/* The counters cannot tell a drive's cache from its medium. */
static bool may_fit_drive_cache(const struct run *run)
{
    const struct job *job = run->jobs;
    const struct step *step = run->step;
    const bool reads_disk =
        step_makes(step, OP_READ) && (step->mode == MODE_DIRECT || step->mode == MODE_COLD);
    if (!reads_disk || run->session->request.probe->seeks_drive_cache)
        return false;
    const uint64_t span_bytes = job->span_bytes * step_jobs(step);
    const bool repeated = job->ops > job->pass_ops + job->pass_ops / 2;
    const bool just_written = job->target->kind == TARGET_DIRECTORY;
    return (repeated && span_bytes < DRIVE_CACHE_BYTES) ||
           (just_written && span_bytes < DRIVE_CACHE_BYTES / 4);
}

/* Whether most requests were among the first of a round, which find fewer ahead of them. */
static bool had_shallow_queue(const struct run *run)
{
    const struct op_totals *totals = run->parts[0].totals;
    const uint64_t rounds = MAX(totals[OP_READ].rounds, totals[OP_WRITE].rounds);
    return 2 * rounds * step_depth(run->step) * step_jobs(run->step) >
           totals[OP_READ].ops + totals[OP_WRITE].ops;
}

static void note_engine(const struct run *run)
{
    struct probe_figures *setup = &run->session->result.setup;
    const struct engine *engine = run->jobs->engine;
    const char *name =
        step_makes(run->step, OP_READ) ? engine->name : text_or(engine->write_name, engine->name);
    if (text_empty(probe_figure_find(setup, "engine")->text) || run->step->depth > 1)
        probe_figure_set_text(setup, "engine", name);
}

void run_warn(const struct run *run, const struct outcome *outcome)
{
    struct probe_result *result = &run->session->result;
    const struct probe_row *row = outcome->row;
    if (row->skipped)
        return;
    if (!row->trusted) {
        result->trusted = false;
        probe_result_warn(result, "%s", row->note);
    }
    if (row->trusted && may_fit_drive_cache(run))
        probe_result_warn(result, "the working set is small, so the drive's own cache may have "
                                  "served it; try a --size of 1G or more");
    if (row->trusted && trust_shared_cpu(&run->delta, seconds_of(run->real_ns)))
        probe_result_warn(result, "the probe shared its CPU, most likely with the kernel's work on "
                                  "its own requests, so the CPU may be the limit");
    if (row->spread_pct > UNSTEADY_PCT && row->real_s > 0.1)
        probe_result_warn(
            result,
            "the rounds of some steps differ by more than their mean speed; see the column +-%%");
    if (run->step->depth > 1 && row->real_s > 0.1 && had_shallow_queue(run))
        probe_result_warn(
            result,
            "the queue starts empty in each round, and some steps were too short to outweigh "
            "that, so their times are too low; try a longer --time");
    if (read_only_zeros(run->jobs))
        probe_result_warn(result, "some reads gave only zeros; a trimmed or thin region answers "
                                  "without reading the medium");
    note_engine(run);
}
