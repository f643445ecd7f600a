/* A recorded device's load, at its p99 rate and then as fast as the target takes it. Each job makes
 * the whole mix, so the mix is the same however far the target falls behind. */
#include <unistd.h>

#include "probes/session.h"
#include "util/random.h"
#include "util/text.h"

/* A paced job has a request every 10 ms or less often, so only one slower than that delays it. */
#define RATE_PER_JOB 100.0
enum { FEWEST_JOBS = 8, MOST_LIKE_JOBS = 128, MORE_JOBS_FACTOR = 4 };
/* More jobs are tried for as long as they gain a tenth. */
#define WORTHWHILE_GAIN 1.1
/* Waits grow steeply once a volume is more than two thirds used. */
#define COMFORTABLE_FACTOR 1.5
#define PAGE_BYTES (4 * KIB)

static bool transfer_and_flush(struct job *job, const struct io_request *request)
{
    const struct recorded_load *load = job->step->context;
    if (!engine_plain.transfer(job, request))
        return false;
    const double dice = (double)random_next(&job->dice) / (double)UINT64_MAX;
    return request->op == OP_READ || !(dice < load->flushes_per_write) || fdatasync(job->fd) == 0;
}

static const struct engine engine_like = {
    .name = "pread", .write_name = "pwrite", .transfer = transfer_and_flush};

/* In whole pages, since a filesystem makes smaller direct writes wait for each other. */
static uint64_t block_of(double kib)
{
    return (uint64_t)max_known(1, rounded(kib * KIB / PAGE_BYTES)) * PAGE_BYTES;
}

static struct step step_of(struct session *session, const char *name, uint32_t jobs)
{
    struct recorded_load *load = &session->request.load;
    struct step step = {.engine = &engine_like,
                        .pattern = PATTERN_RANDOM,
                        .sync = SYNC_NEVER,
                        .write_pct = session->write_pct,
                        .jobs = jobs,
                        .context = load};
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        step.op_bytes[op] = step_makes(&step, op) ? block_of(load->size_kib[op]) : 0;
        step.block_bytes = MAX(step.block_bytes, step.op_bytes[op]);
    }
    text_copy(step.name, sizeof step.name, name);
    return step;
}

static double ops_s_of(const struct outcome *outcome)
{
    double ops_s = 0;
    for (size_t i = 0; i < outcome->row_count; i++)
        ops_s += outcome->row[i].ops_s;
    return ops_s;
}

static double percentile_us(const struct outcome *outcome, double percent)
{
    return histogram_percentile_ns(&outcome->histogram, percent) / 1000;
}

static void say_load(struct session *session, const struct step *step)
{
    const struct recorded_load *load = &session->request.load;
    char mix[128] = "";
    if (step_makes(step, OP_READ))
        text_format(mix, sizeof mix, "%u%% reads of %s", ALL_WRITES - step->write_pct,
                    say_bytes((double)step->op_bytes[OP_READ]).text);
    if (step_makes(step, OP_WRITE))
        text_append(mix, sizeof mix, "%s%u%% writes of %s", mix[0] != '\0' ? " and " : "",
                    step->write_pct, say_bytes((double)step->op_bytes[OP_WRITE]).text);
    if (step_makes(step, OP_WRITE) && load->flushes_per_write >= 0.005)
        text_append(mix, sizeof mix, ", with a sync after %.0f%% of the writes",
                    100 * load->flushes_per_write);
    session_say(session, "The p99 load of %s is %s requests a second: %s.", load->device,
                say_number(load->ops_s).text, mix);
    if (step_makes(step, OP_WRITE) && !known(load->flushes_per_write))
        probe_result_warn(&session->result,
                          "the input does not count the flushes of %s, so no write was synced; a "
                          "whole disk has them, and a partition or a volume does not",
                          load->device);
}

static void conclude(struct session *session, const struct outcome *paced,
                     const struct outcome *peak)
{
    const double factor = ops_s_of(peak) / session->request.load.ops_s;
    session->result.histogram = paced->histogram;
    session_set(session, "headroom_factor", factor, peak->row);
    session_set(session, "p50_us", percentile_us(paced, 50), paced->row);
    session_set(session, "p99_us", percentile_us(paced, 99), paced->row);
    session_set(session, "recorded_ops_s", session->request.load.ops_s, paced->row);
    if (factor < 1) {
        session_say(session, "This volume does not bear it: it does %s a second, or %.0f%% of it.",
                    say_number(ops_s_of(peak)).text, floor(100 * factor));
        return;
    }
    session_say(session,
                "At that load half take under %s here, and 99%% under %s. This volume bears %s "
                "times that load, with %.0f in flight%s.",
                say_seconds(percentile_us(paced, 50) / 1e6).text,
                say_seconds(percentile_us(paced, 99) / 1e6).text, say_number(factor).text,
                peak->row->jobs,
                factor < COMFORTABLE_FACTOR ? ", which leaves little to spare" : "");
    if (paced->histogram.count < 100)
        session_say(session,
                    "Fewer than 100 requests say little about a p99; try a longer --time.");
}

static bool run(struct session *session)
{
    const double ops_s = session->request.load.ops_s;
    struct outcome paced;
    struct outcome next;
    struct step step = step_of(session, "like",
                               (uint32_t)CLAMP(ops_s / RATE_PER_JOB, FEWEST_JOBS, MOST_LIKE_JOBS));
    step.rate = ops_s;
    if (driver_run(session, &step, &paced) == NULL)
        return false;
    if (paced.row->skipped)
        return true;
    say_load(session, &step);

    struct outcome peak = paced;
    bool gains = true;
    for (uint32_t jobs = FEWEST_JOBS; gains && jobs <= MOST_LIKE_JOBS; jobs *= MORE_JOBS_FACTOR) {
        step = step_of(session, "most", jobs);
        step_name_load(&step);
        if (driver_run(session, &step, &next) == NULL)
            return false;
        if (next.row->skipped)
            break;
        gains = jobs == FEWEST_JOBS || ops_s_of(&next) > WORTHWHILE_GAIN * ops_s_of(&peak);
        if (jobs == FEWEST_JOBS || ops_s_of(&next) > ops_s_of(&peak))
            peak = next;
    }
    if (gains)
        probe_result_warn(&session->result, "more requests in flight might get more from it");
    conclude(session, &paced, &peak);
    return true;
}

const struct probe probe_like = {
    .about = {"like", "A recorded device's load: its latency here, and how many times it fits",
              false},
    .takes = TAKES_INPUT,
    .size_bytes = GIB,
    .time_ns = 5 * NS_PER_S,
    .ranges_widely = true,
    .columns = "step,block_bytes,jobs,ops_s,kib_s,p50_us,p99_us,spread_pct",
    .bar = "",
    .summary_keys = "headroom_factor,p50_us,p99_us,recorded_ops_s",
    .run = run,
};
