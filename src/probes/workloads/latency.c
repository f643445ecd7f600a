/* The time of single small requests at random places, and its tail. */
#include "probes/session.h"
#include "util/text.h"

/* A tail this many times the median is worth a remark. */
#define LONG_TAIL 5.0

static void summarise(struct session *session, const struct histogram *times)
{
    static const struct {
        const char *key;
        double percent;
    } percentiles[] = {{"p50_us", 50}, {"p90_us", 90}, {"p99_us", 99}, {"p999_us", 99.9}};
    struct probe_figures *summary = &session->result.summary;
    probe_figure_set(summary, "min_us", (double)times->min_ns / 1000);
    probe_figure_set(summary, "mean_us", (double)times->sum_ns / (double)times->count / 1000);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        probe_figure_set(summary, percentiles[i].key,
                         histogram_percentile_ns(times, percentiles[i].percent) / 1000);
    probe_figure_set(summary, "max_us", (double)times->max_ns / 1000);

    const struct probe_request *request = &session->request;
    const double p50_s = histogram_percentile_ns(times, 50) / 1e9;
    const double p99_s = histogram_percentile_ns(times, 99) / 1e9;
    const char *reads = request->mode == MODE_WARM ? "reads from the cache" : "random reads";
    session_say(session, "Half of the %s took under %s, 99%% under %s, and the slowest %s.",
                request->write ? "synchronous writes" : reads, say_seconds(p50_s).text,
                say_seconds(p99_s).text, say_seconds((double)times->max_ns / 1e9).text);
    if (times->count < 100)
        session_say(session,
                    "Fewer than 100 requests say little about the tail; try a longer --time.");
    else if (p99_s > LONG_TAIL * p50_s)
        session_say(session, "The tail is long: one request in a hundred takes %s times the usual.",
                    say_number(p99_s / p50_s).text);
    else if ((double)times->max_ns / 1e9 > LONG_TAIL * LONG_TAIL * p50_s)
        session_say(session, "That is steady but for rare stalls.");
    else
        session_say(session, "That is steady.");
}

static bool run_one(struct session *session, uint64_t block_bytes, uint32_t depth)
{
    const struct probe_request *request = &session->request;
    struct outcome outcome;
    struct step step = session_random_step(session, block_bytes, depth);
    step.rate = request->rate;
    step.synchronous = request->write;
    step.sync = SYNC_APART;
    step_name(&step, request->write ? "write" : "read", block_bytes);
    step_name_load(&step);
    if (driver_run(session, &step, &outcome) == NULL)
        return false;
    if (session->result.histogram.count == 0)
        session->result.histogram = outcome.histogram;
    else
        probe_result_warn(&session->result,
                          "the histogram, the summary and the verdict are of the first step alone");
    if (outcome.row->ops_s < 0.9 * request->rate && outcome.row->ops > 10)
        probe_result_warn(&session->result,
                          "the target cannot keep up with --rate, so the times are mostly waiting");
    return true;
}

static bool run(struct session *session)
{
    if (!session_each_load(session, 1, run_one))
        return false;
    if (session->result.histogram.count > 0)
        summarise(session, &session->result.histogram);
    return true;
}

const struct probe probe_latency = {
    .about = {"latency", "Small random reads, or synchronous writes with --write: percentiles",
              false},
    .takes = TAKES_BLOCK | TAKES_DEPTH | TAKES_JOBS | TAKES_MODE | TAKES_WRITE | TAKES_RATE,
    .size_bytes = 256 * MIB,
    .time_ns = 5 * NS_PER_S,
    .blocks = {{4 * KIB}, 1},
    .ranges_widely = true,
    .sums_up_first_step = true,
    .columns = "step,ops,ops_s,mean_us,p50_us,p99_us,device_ops,spread_pct",
    .bar = "",
    .summary_keys = "min_us,mean_us,p50_us,p90_us,p99_us,p999_us,max_us",
    .run = run,
};
