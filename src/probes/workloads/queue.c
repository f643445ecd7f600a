/* Random reads at each depth: how many requests can the device serve at once? */
#include "probes/session.h"
#include "util/text.h"

/* From the first depth with this share of the peak, more depth buys little but waiting. */
#define NEAR_PEAK 0.85

static void conclude(struct session *session, const struct engine *engine)
{
    struct probe_result *result = &session->result;
    const struct probe_row *peak = NULL;
    for (size_t i = 0; i < result->row_count; i++)
        if (!result->rows[i].skipped && (peak == NULL || result->rows[i].ops_s > peak->ops_s))
            peak = &result->rows[i];
    if (peak == NULL)
        return;
    const struct probe_row *knee = peak;
    const struct probe_row *deepest = peak;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct probe_row *row = &result->rows[i];
        if (row->ops_s >= NEAR_PEAK * peak->ops_s && row->depth < knee->depth)
            knee = row;
        if (!row->skipped && row->depth > deepest->depth)
            deepest = row;
    }
    probe_figure_set(&result->summary, "knee_depth", knee->depth);
    probe_figure_set(&result->summary, "peak_ops_s", peak->ops_s);
    session_say(session, "Random reads%s peak at %s ops/s.",
                session->request.mode == MODE_WARM ? " from the cache" : "",
                say_number(peak->ops_s).text);
    if (knee == deepest)
        session_say(session, "No depth beyond %.0f was tried, so the device may have more to give.",
                    knee->depth);
    else
        session_say(session,
                    "Beyond a depth of %.0f, more only adds waiting: a read takes %s there, and %s "
                    "at %.0f.",
                    knee->depth, say_seconds(knee->p50_us / 1e6).text,
                    say_seconds(deepest->p50_us / 1e6).text, deepest->depth);
    if (peak->user_s + peak->sys_s > 0.9 * peak->real_s)
        session_say(session, "The probe used a whole CPU at the peak, so that may be the limit.");
    session_say(session, "The engine was %s%s.", engine->name,
                engine == &engine_uring ? "" : ", since io_uring is refused");
}

static bool run(struct session *session)
{
    const struct probe_request *request = &session->request;
    const struct number_list depths = request->depths.count > 0
                                          ? request->depths
                                          : (struct number_list){{1, 2, 4, 8, 16, 32, 64, 128}, 8};
    const struct engine *engine = engine_for_depth();
    session->result.planned_rows = depths.count;
    if (request->blocks.count > 1)
        probe_result_warn(&session->result, "only the first block size was used");
    for (size_t i = 0; i < depths.count; i++) {
        struct step step = {.engine = engine,
                            .mode = request->mode,
                            .pattern = PATTERN_RANDOM,
                            .advice = request->mode == MODE_COLD ? ADVICE_OFF : ADVICE_NORMAL,
                            .block_bytes = request->blocks.at[0],
                            .depth = (uint32_t)depths.at[i]};
        text_format(step.name, sizeof step.name, "depth-%u", step.depth);
        if (driver_run(session, &step, NULL) == NULL)
            return false;
    }
    conclude(session, engine);
    return true;
}

const struct probe probe_queue = {
    .about = {"queue", "Random reads at depths 1 to 128: where more only adds waiting", false},
    .takes = TAKES_BLOCK | TAKES_DEPTH | TAKES_MODE,
    .size_bytes = 256 * MIB,
    .time_ns = NS_PER_S,
    .blocks = {{4 * KIB}, 1},
    .columns = "depth,ops_s,kib_s,p50_us,p99_us,device_ops,spread_pct",
    .bar = "ops_s",
    .summary_keys = "knee_depth,peak_ops_s",
    .run = run,
};
