/* Random reads and writes together, as a database makes them, with figures for each direction. */
#include "probes/session.h"
#include "util/text.h"

static bool run_one(struct session *session, uint64_t block_bytes, uint32_t depth)
{
    struct step step = session_random_step(session, block_bytes, depth);
    step_name(&step, "mixed", block_bytes);
    if (session->request.depths.count > 1)
        text_append(step.name, sizeof step.name, "-depth-%u", depth);
    return driver_run(session, &step, NULL) != NULL;
}

static void summarise(struct session *session, const struct probe_row *row, const char *direction)
{
    char key[PROBE_WORD];
    text_format(key, sizeof key, "%s_ops_s", direction);
    session_set(session, key, row->ops_s, row);
    text_format(key, sizeof key, "%s_p99_us", direction);
    session_set(session, key, row->p99_us, row);
    if (row->ops > 0)
        session_say(session, "It does %s %ss a second, 99%% of them within %s.",
                    say_number(row->ops_s).text, direction, say_seconds(row->p99_us / 1e6).text);
}

static bool run(struct session *session)
{
    const bool reads = session->write_pct < ALL_WRITES;
    const bool writes = session->write_pct > 0;
    const size_t rows_of_each = (size_t)reads + writes;
    if (!session_each_load(session, rows_of_each, run_one))
        return false;
    const struct probe_row *first = session->result.rows;
    if (session->result.row_count > rows_of_each)
        probe_result_warn(&session->result,
                          "the summary and the verdict are of the first step alone");
    if (reads)
        summarise(session, first, "read");
    if (writes)
        summarise(session, first + reads, "write");
    session_say(session, "That is with %u%% reads of %s, and %.0f in flight.",
                ALL_WRITES - session->write_pct, say_bytes(first->block_bytes).text,
                first->depth * first->jobs);
    if (probe_row_is_cpu_bound(first))
        session_say(session,
                    "Each job used a whole CPU, so that may be the limit; try more --jobs.");
    return true;
}

const struct probe probe_mixed = {
    .about = {"mixed", "Random reads and writes together, as a database makes them", true},
    .takes = TAKES_BLOCK | TAKES_DEPTH | TAKES_JOBS | TAKES_MIX,
    .size_bytes = GIB,
    .time_ns = 10 * NS_PER_S,
    .blocks = {{4 * KIB}, 1},
    .depths = {{32}, 1},
    .write_pct = 30,
    .ranges_widely = true,
    .sums_up_first_step = true,
    .columns = "step,depth,jobs,ops_s,kib_s,p50_us,p99_us,device_ops,spread_pct",
    .bar = "",
    .summary_keys = "read_ops_s,write_ops_s,read_p99_us,write_p99_us",
    .run = run,
};
