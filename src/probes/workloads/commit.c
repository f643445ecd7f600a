/* Appends a record and calls fdatasync, as a write-ahead log does. The file grows, so the
 * filesystem must commit its length too, which an overwrite is spared. */
#include "probes/session.h"

enum { SEVERAL_WRITERS = 8 };

static const struct probe_row *run_writers(struct session *session, uint64_t record_bytes,
                                           uint32_t writers, struct outcome *outcome)
{
    struct step step = {.engine = &engine_commit,
                        .mode = MODE_BUFFERED,
                        .write_pct = ALL_WRITES,
                        .block_bytes = record_bytes,
                        .jobs = writers,
                        .synchronous = true,
                        .appends = true,
                        .own_files = true};
    step_name(&step, "commit", record_bytes);
    step_name_load(&step);
    return driver_run(session, &step, outcome);
}

static void say_against_etcd(struct session *session, const struct probe_row *row)
{
    session_say(session, "The p99, %s, is %s the 10 ms that etcd asks for.",
                say_seconds(row->p99_us / 1e6).text, row->p99_us < ETCD_P99_US ? "within" : "over");
    if (row->ops < 100)
        session_say(session, "Fewer than 100 commits say little about that; try a longer --time.");
}

static void summarise(struct session *session, const struct probe_row *row)
{
    const double max_us = (double)session->result.histogram.max_ns / 1000;
    session_set(session, "commits_s", row->ops_s, row);
    session_set(session, "p50_us", row->p50_us, row);
    session_set(session, "p99_us", row->p99_us, row);
    session_set(session, "max_us", max_us, row);
    session_say(session,
                "%.0f writer%s %s commits a second: half take under %s, and the slowest took %s.",
                row->jobs, row->jobs > 1 ? "s make" : " makes", say_number(row->ops_s).text,
                say_seconds(row->p50_us / 1e6).text, say_seconds(max_us / 1e6).text);
    say_against_etcd(session, row);
    if (row->device_flushes == 0)
        session_say(session, "The device got no flush, so the commits are safe only if its cache, "
                             "if it has one, survives a power cut.");
}

static void compare_writers(struct session *session, const struct probe_row *one,
                            const struct probe_row *several)
{
    session_set(session, "parallel_commits_s", several->ops_s, several);
    session_say(session,
                "%.0f writers together make %s a second, %s times as many, with a p99 of %s.",
                several->jobs, say_number(several->ops_s).text,
                say_number(ratio(several->ops_s, one->ops_s)).text,
                say_seconds(several->p99_us / 1e6).text);
}

static bool run(struct session *session)
{
    const struct probe_request *request = &session->request;
    struct probe_result *result = &session->result;
    const bool tries_several = request->jobs == 0;
    result->planned_rows = request->blocks.count * (tries_several ? 2 : 1);
    for (size_t i = 0; i < request->blocks.count; i++) {
        struct outcome outcome;
        if (run_writers(session, request->blocks.at[i], request->jobs, &outcome) == NULL)
            return false;
        if (i == 0)
            result->histogram = outcome.histogram;
        if (tries_several &&
            run_writers(session, request->blocks.at[i], SEVERAL_WRITERS, NULL) == NULL)
            return false;
    }
    if (request->blocks.count > 1)
        probe_result_warn(result,
                          "the histogram, the summary and the verdict are of the first size alone");
    if (!result->rows[0].skipped)
        summarise(session, &result->rows[0]);
    if (tries_several && !result->rows[1].skipped)
        compare_writers(session, &result->rows[0], &result->rows[1]);
    return true;
}

const struct probe probe_commit = {
    .about = {"commit", "Append a record and fdatasync, as a write-ahead log does", true},
    .takes = TAKES_BLOCK | TAKES_JOBS,
    .size_bytes = 64 * MIB,
    .time_ns = 5 * NS_PER_S,
    .blocks = {{USUAL_RECORD_BYTES}, 1},
    .write_pct = ALL_WRITES,
    .starts_empty = true,
    .sums_up_first_step = true,
    .columns = "block_bytes,jobs,ops_s,p50_us,p99_us,amplification,flushes_per_op,spread_pct",
    .bar = "ops_s",
    .summary_keys = "commits_s,p50_us,p99_us,max_us,parallel_commits_s",
    .run = run,
};
