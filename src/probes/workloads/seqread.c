/* Sequential reads at each block size: does the cost of a request limit them, or the bandwidth? */
#include "probes/session.h"

/* A size that reaches this share of the best speed is no longer held back by its requests. */
#define NEAR_BEST 0.8

struct curve {
    const struct probe_row *smallest, *largest, *best, *knee;
};

static struct curve curve_of(const struct probe_result *result)
{
    struct curve curve = {0};
    for (size_t i = 0; i < result->row_count; i++) {
        const struct probe_row *row = &result->rows[i];
        if (row->skipped)
            continue;
        if (curve.best == NULL)
            curve = (struct curve){row, row, row, row};
        curve.smallest = row->block_bytes < curve.smallest->block_bytes ? row : curve.smallest;
        curve.largest = row->block_bytes > curve.largest->block_bytes ? row : curve.largest;
        curve.best = row->kib_s > curve.best->kib_s ? row : curve.best;
    }
    curve.knee = curve.best;
    for (size_t i = 0; curve.best != NULL && i < result->row_count; i++)
        if (result->rows[i].kib_s >= NEAR_BEST * curve.best->kib_s &&
            result->rows[i].block_bytes < curve.knee->block_bytes)
            curve.knee = &result->rows[i];
    return curve;
}

/* With several in flight, a request's own time is mostly waiting. */
static double cost_s(const struct probe_row *row)
{
    return row->depth * row->jobs > 1 ? ratio(1, row->ops_s) : row->mean_us / 1e6;
}

static void say_limit(struct session *session, struct curve curve)
{
    const bool still_rising = curve.knee == curve.largest;
    probe_figure_set_text(&session->result.summary, "limited_by",
                          still_rising ? "requests" : "bandwidth");
    if (still_rising)
        session_say(session,
                    "The cost per request limits it at every size tried: about %s each, so "
                    "larger requests would go faster.",
                    say_seconds(cost_s(curve.smallest)).text);
    else if (curve.knee == curve.smallest)
        session_say(session, "Bandwidth limits it at every size tried.");
    else
        session_say(session,
                    "Below %s the cost per request limits it (about %s each); from there up, "
                    "bandwidth does.",
                    say_bytes(curve.knee->block_bytes).text,
                    say_seconds(cost_s(curve.smallest)).text);
    if (!still_rising && session->request.mode == MODE_COLD)
        session_say(session,
                    "That may be the read-ahead window's limit and not the device's; 'dmon "
                    "probe layers' tells which.");
}

static bool run(struct session *session)
{
    const struct probe_request *request = &session->request;
    session->result.planned_rows = request->blocks.count;
    for (size_t i = 0; i < request->blocks.count; i++) {
        struct step step = {.mode = request->mode,
                            .block_bytes = request->blocks.at[i],
                            .depth = session_first_depth(session),
                            .jobs = request->jobs,
                            .rate = request->rate};
        step_name(&step, "read", step.block_bytes);
        step_name_load(&step);
        if (driver_run(session, &step, NULL) == NULL)
            return false;
    }
    const struct curve curve = curve_of(&session->result);
    if (curve.best == NULL)
        return true;
    session_set(session, "peak_kib_s", curve.best->kib_s, curve.best);
    session_say(session, "%s reach %s at %s.",
                request->mode == MODE_WARM ? "Reads from the cache, not the disk,"
                                           : "Sequential reads",
                say_speed(curve.best->kib_s).text, say_bytes(curve.best->block_bytes).text);
    if (request->rate > 0)
        session_say(session, "--rate set the pace, so this shows no limit.");
    else if (curve.smallest == curve.largest)
        session_say(
            session,
            "One size cannot tell the cost per request from the bandwidth; give --block several.");
    else
        say_limit(session, curve);
    return true;
}

const struct probe probe_seqread = {
    .about = {"seqread", "Sequential reads at each block size", false},
    .takes = TAKES_BLOCK | TAKES_DEPTH | TAKES_JOBS | TAKES_MODE | TAKES_RATE,
    .size_bytes = 256 * MIB,
    .time_ns = 500 * NS_PER_MS,
    .blocks = {{512, KIB, 2 * KIB, 4 * KIB, 8 * KIB, 16 * KIB, 32 * KIB, 64 * KIB, 128 * KIB,
                256 * KIB, 512 * KIB, MIB},
               12},
    .ranges_widely = true,
    .columns = "block_bytes,kib_s,ops_s,real_s,user_s,sys_s,device_ops,device_bytes,spread_pct",
    .bar = "kib_s",
    .word_key = "limited_by",
    .summary_keys = "peak_kib_s,limited_by",
    .run = run,
};
