/* Runs a probe's steps: alone, in turns, or as a series of measurements. */
#include <errno.h>
#include <stdlib.h>

#include "probes/run.h"
#include "util/clock.h"
#include "util/memory.h"
#include "util/text.h"

enum { ROUNDS = 5 };
/* A step this short is tried once more if others disturbed it. */
#define RETRY_BELOW_NS (2 * NS_PER_S)

static int64_t time_of(const struct session *session, const struct step *step)
{
    return step->time_ns > 0 ? step->time_ns : session->request.time_ns;
}

static bool step_failed(const struct run *run)
{
    struct session *session = run->session;
    const int reason = errno;
    error_set(&session->result.error, reason, false, "the step %s failed on %s", run->step->name,
              session->target.path);
    if (reason == ENOSPC || reason == EDQUOT)
        error_hint(&session->result.error, "free some space, or try a smaller --size");
    else if (reason == EFBIG)
        error_hint(&session->result.error, "try a smaller --size");
    else if (reason == EIO)
        error_hint(&session->result.error, "see the kernel's log");
    else if (reason == EMFILE || reason == EAGAIN || reason == ENOMEM)
        error_hint(&session->result.error, "try fewer --jobs, or less --depth");
    return false;
}

static bool run_rounds(struct run *runs, size_t count, size_t rounds)
{
    for (size_t round = 0; round < rounds; round++)
        for (size_t i = 0; i < count; i++)
            if (!run_round(&runs[i], round, rounds))
                return step_failed(&runs[i]);
    return true;
}

static bool start_runs(struct session *session, struct run *runs, const struct step *steps,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        runs[i].interleaved = count > 1;
        if (!run_start(&runs[i], session, &steps[i]))
            return step_failed(&runs[i]);
        run_begin_measurement(&runs[i], time_of(session, &steps[i]));
    }
    return true;
}

static bool is_repeatable(const struct run *run)
{
    return run->time_ns <= RETRY_BELOW_NS && !run->jobs->engine->makes_files;
}

enum attempt { ATTEMPT_FAILED, ATTEMPT_DONE, ATTEMPT_DISTURBED };

/* ATTEMPT_DISTURBED leaves no rows, since another try may do better. */
static enum attempt try_steps(struct session *session, const struct step *steps, size_t count,
                              size_t rounds, struct outcome *outcomes, bool may_retry)
{
    struct run *runs = memory_new(count, sizeof *runs);
    const size_t rows_before = session->result.row_count;
    const bool ran = start_runs(session, runs, steps, count) && run_rounds(runs, count, rounds);
    enum attempt attempt = ran ? ATTEMPT_DONE : ATTEMPT_FAILED;
    for (size_t i = 0; ran && i < count; i++) {
        const bool disturbed = run_add_rows(&runs[i], &outcomes[i]) == DISTRUST_DISTURBED;
        if (disturbed && may_retry && session->result.trusted && is_repeatable(&runs[i]))
            attempt = ATTEMPT_DISTURBED;
    }
    if (attempt == ATTEMPT_DISTURBED)
        session->result.row_count = rows_before;
    for (size_t i = 0; i < count; i++) {
        if (attempt == ATTEMPT_DONE)
            run_warn(&runs[i], &outcomes[i]);
        run_end(&runs[i]);
    }
    free(runs);
    return attempt;
}

bool driver_interleave(struct session *session, const struct step *steps, size_t count,
                       size_t rounds, struct outcome *outcomes)
{
    session->result.activity_s = seconds_of(time_of(session, steps)) * (double)count;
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

static void start_curves(struct run *run, int64_t length_ns)
{
    for (size_t i = 0; i < run->job_count; i++) {
        run->jobs[i].curve = memory_new(1, sizeof(struct speed_curve));
        run->jobs[i].curve->length_ns = length_ns;
    }
}

/* Marks a slice's rows with its number, and with how far the step has come. Returns its speed. */
static double place_slice(const struct run *run, const struct outcome *outcome, size_t number)
{
    double kib_s = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < run->job_count; i++)
        bytes += run->jobs[i].ops * run->jobs[i].step->block_bytes;
    for (struct probe_row *row = outcome->row; row < outcome->row + outcome->row_count; row++) {
        text_append(row->step, sizeof row->step, "-%zu", number);
        row->elapsed_s = seconds_of(run->timed_ns);
        row->total_bytes = (double)bytes;
        kib_s += row->kib_s;
    }
    return kib_s;
}

static bool run_slices(struct run *run, int64_t length_ns, size_t slices)
{
    struct outcome outcome;
    for (size_t slice = 1; slice <= slices; slice++) {
        const int64_t left_ns = length_ns * (int64_t)slice / (int64_t)slices - run->timed_ns;
        if (left_ns <= 0) /* a slow request has taken this slice's time too */
            continue;
        run_begin_measurement(run, left_ns);
        /* The queue runs empty at the end of each round, so none is short. */
        if (!run_rounds(run, 1, (size_t)CLAMP(left_ns / NS_PER_S, 1, ROUNDS)))
            return false;
        run_add_rows(run, &outcome);
        if (outcome.row->skipped)
            return true;
        run_warn(run, &outcome);
        const double kib_s = place_slice(run, &outcome, slice);
        session_report(run->session, "%s; %s so far", say_speed(kib_s).text,
                       say_bytes(outcome.row->total_bytes).text);
    }
    return true;
}

bool driver_run_in_slices(struct session *session, const struct step *step, size_t slices,
                          struct speed_curve *curve)
{
    struct run *run = memory_new(1, sizeof *run);
    curve->length_ns = time_of(session, step);
    session->result.activity_s = seconds_of(curve->length_ns) / (double)slices;
    session_report(session, "%s", step->name);
    bool ran = start_runs(session, run, step, 1);
    if (ran) {
        start_curves(run, curve->length_ns);
        ran = run_slices(run, curve->length_ns, slices);
    }
    for (size_t i = 0; ran && i < run->job_count; i++)
        speed_curve_merge(curve, run->jobs[i].curve);
    run_end(run);
    free(run);
    return ran;
}
