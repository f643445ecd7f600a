/* Random requests at each depth: how many can the device serve at once, and what sets that limit?
 */
#include <sched.h>

#include "probes/fit.h"
#include "probes/session.h"
#include "util/text.h"

/* From the first depth with this share of the peak, more depth buys little but waiting. */
#define NEAR_PEAK 0.85
/* Two rates are the same if they differ by less than the first share. A quota holds them within
 * the second, from round to round too. */
#define SAME_SHARE 0.05
#define QUOTA_SHARE 0.03
/* More jobs are added for as long as they gain this much. */
#define JOBS_GAIN 1.1
/* A device that is the limit has at least one request in hand at its peak. A quota has fewer. */
#define QUOTA_IN_HAND 0.7
enum { LARGER = 4, PACE_PART = 4 };

/* Rows of the result. */
struct curve {
    const struct probe_row *peak, *knee, *deepest;
    const struct probe_row
        *halfway; /* the deepest with at most half as many in flight; may be NULL */
};

static double in_flight(const struct probe_row *row)
{
    return row->depth * row->jobs;
}

static bool is_within(double share, double a, double b)
{
    return fabs(a - b) < share * b;
}

static const char *subject_of(const struct session *session)
{
    return session->request.write ? "write" : "read";
}

/* All NULL if every row was skipped. */
static struct curve curve_of(const struct probe_result *result)
{
    struct curve curve = {0};
    const struct probe_row *end = result->rows + result->row_count;
    for (const struct probe_row *row = result->rows; row < end; row++) {
        if (!row->skipped && (curve.peak == NULL || row->ops_s > curve.peak->ops_s))
            curve.peak = row;
        if (!row->skipped && (curve.deepest == NULL || in_flight(row) > in_flight(curve.deepest)))
            curve.deepest = row;
    }
    curve.knee = curve.peak;
    for (const struct probe_row *row = result->rows; curve.peak != NULL && row < end; row++) {
        if (row->ops_s >= NEAR_PEAK * curve.peak->ops_s && in_flight(row) < in_flight(curve.knee))
            curve.knee = row;
        const bool is_shallow = !row->skipped && 2 * in_flight(row) <= in_flight(curve.deepest);
        if (is_shallow && (curve.halfway == NULL || in_flight(row) > in_flight(curve.halfway)))
            curve.halfway = row;
    }
    return curve;
}

static const struct probe_row *run_depth(struct session *session, uint32_t depth, uint32_t jobs)
{
    struct step step = session_random_step(session, session_first_block(session), depth);
    step.engine = engine_for_depth();
    step.jobs = jobs;
    text_format(step.name, sizeof step.name, "depth-%u", depth);
    if (jobs > 1)
        text_append(step.name, sizeof step.name, "-jobs-%u", jobs);
    return driver_run(session, &step, NULL);
}

static uint32_t count_cpus(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
}

/* Doubles the jobs for as long as each uses a whole CPU, and that gains something. */
static bool add_jobs(struct session *session, const struct probe_row *peak)
{
    const uint32_t most = MIN(count_cpus(), MOST_JOBS);
    for (double before = 0;
         peak->jobs < most && probe_row_is_cpu_bound(peak) && peak->ops_s > JOBS_GAIN * before;) {
        before = peak->ops_s;
        session->result.planned_rows++;
        peak = run_depth(session, (uint32_t)peak->depth, MIN(2 * (uint32_t)peak->jobs, most));
        if (peak == NULL)
            return false;
    }
    return true;
}

/* The usual time of a lone request, at a pace that no quota of that ceiling holds back. */
static bool time_unhurried(struct session *session, uint64_t block_bytes, double ceiling,
                           double *seconds)
{
    struct outcome outcome;
    struct step step = session_random_step(session, block_bytes, 1);
    step.jobs = 1;
    step.rate = ceiling / PACE_PART;
    step_name(&step, "paced", block_bytes);
    session->result.planned_rows++;
    if (driver_run(session, &step, &outcome) == NULL)
        return false;
    *seconds = median_of(outcome.round_p50_us, outcome.rounds) / 1e6;
    return true;
}

static void say_limit(struct session *session, const char *word)
{
    probe_figure_set_text(&session->result.summary, "limited_by", word);
}

/* A hard disk takes a lone write into its cache at once, and drains that at much the same rate at
 * any small size. It is not so steady. */
static bool is_level(struct curve curve, const struct probe_row *larger)
{
    const double ops_s = curve.deepest->ops_s;
    return curve.halfway != NULL && is_within(QUOTA_SHARE, curve.halfway->ops_s, ops_s) &&
           is_within(QUOTA_SHARE, larger->ops_s, ops_s) &&
           or_zero(larger->spread_pct) < 100 * SAME_SHARE;
}

/* The ceiling is the same at two sizes. So is that of a device whose time does not depend on the
 * size, so a quota is named only if the device itself is seen to be quicker than that explains. */
static bool look_for_quota(struct session *session, struct curve curve, bool *found)
{
    const struct probe_row *ceiling = curve.deepest;
    const uint64_t block_bytes = (uint64_t)ceiling->block_bytes;
    double small_s = UNKNOWN;
    double large_s = UNKNOWN;
    if (!time_unhurried(session, block_bytes, ceiling->ops_s, &small_s))
        return false;
    const bool is_idle_at_peak = small_s * ceiling->ops_s < QUOTA_IN_HAND;
    if (!is_idle_at_peak &&
        !time_unhurried(session, LARGER * block_bytes, ceiling->ops_s, &large_s))
        return false;
    /* Pauses cannot slow the device. If they seem to, the times are those of a CPU that wakes up.
     */
    const bool times_are_the_devices = small_s * 1e6 <= (1 + SAME_SHARE) * curve.knee->p50_us;
    const bool grows_with_size = large_s > (1 + 3 * SAME_SHARE) * small_s;
    *found = is_idle_at_peak || (times_are_the_devices && grows_with_size);
    return true;
}

static void say_kind(struct session *session, const struct probe_row *ceiling,
                     const struct probe_row *larger, bool is_quota)
{
    const double noise = (or_zero(ceiling->spread_pct) + or_zero(larger->spread_pct)) / 100;
    if (is_quota) {
        say_limit(session, "quota");
        session_say(session,
                    "That is a quota: %s ops/s at any greater depth and at %d times the size, on a "
                    "device that could do more.",
                    say_number(ceiling->ops_s).text, LARGER);
    } else if (is_within(SAME_SHARE, larger->kib_s, ceiling->kib_s)) {
        say_limit(session, "bandwidth");
        session_say(session, "Bandwidth is the limit: %s, at %d times the size too.",
                    say_speed(ceiling->kib_s).text, LARGER);
    } else if (!is_within(SAME_SHARE + noise, larger->ops_s, ceiling->ops_s)) {
        say_limit(session, "device");
        session_say(
            session,
            "That is the device's own limit: it depends on the size, and is %s ops/s at %s.",
            say_number(larger->ops_s).text, say_bytes(larger->block_bytes).text);
    } else {
        session_say(
            session,
            "The rate is much the same at %s, and nothing shows that the device could do more: "
            "it is its own limit, or a cap that looks the same.",
            say_bytes(larger->block_bytes).text);
    }
}

/* For a curve that has levelled off. Larger requests show what it is that has run out. */
static bool name_limit(struct session *session, struct curve curve)
{
    const struct probe_row *ceiling = curve.deepest;
    bool is_quota = false;
    struct step step = session_random_step(session, LARGER * (uint64_t)ceiling->block_bytes,
                                           (uint32_t)ceiling->depth);
    step.jobs = (uint32_t)ceiling->jobs;
    step_name(&step, "larger", step.block_bytes);
    session->result.planned_rows++;
    const struct probe_row *larger = driver_run(session, &step, NULL);
    if (larger == NULL)
        return false;
    if (larger->skipped)
        return true;
    if (is_level(curve, larger) && !look_for_quota(session, curve, &is_quota))
        return false;
    say_kind(session, ceiling, larger, is_quota);
    return true;
}

static void say_curve(struct session *session, struct curve curve)
{
    probe_figure_set(&session->result.summary, "knee_depth", in_flight(curve.knee));
    session_set(session, "peak_ops_s", curve.peak->ops_s, curve.peak);
    session_set(session, "peak_jobs", curve.peak->jobs, curve.peak);
    const bool from_cache = session->request.mode == MODE_WARM && !session->request.write;
    session_say(session, "Random %ss%s peak at %s ops/s.", subject_of(session),
                from_cache ? " from the cache" : "", say_number(curve.peak->ops_s).text);
    if (curve.peak->jobs > MAX(session->request.jobs, 1))
        session_say(session, "One thread was the limit, so that took %.0f jobs.", curve.peak->jobs);
    if (curve.knee == curve.deepest)
        session_say(session, "No depth beyond %.0f was tried, so the device may have more to give.",
                    in_flight(curve.knee));
    else
        session_say(session,
                    "Beyond a depth of %.0f, more only adds waiting: a %s takes %s there, and %s "
                    "at %.0f.",
                    in_flight(curve.knee), subject_of(session),
                    say_seconds(curve.knee->p50_us / 1e6).text,
                    say_seconds(curve.deepest->p50_us / 1e6).text, in_flight(curve.deepest));
}

static bool conclude(struct session *session, struct curve curve)
{
    if (curve.peak == NULL || curve.deepest == NULL)
        return true;
    say_curve(session, curve);
    if (probe_row_is_cpu_bound(curve.peak)) {
        say_limit(session, "cpu");
        session_say(
            session,
            "%s used a whole CPU at the peak, so that may be the limit, and not the device.",
            curve.peak->jobs > 1 ? "Each job" : "The probe's one thread");
        return true;
    }
    const bool reached_disk = session->result.trusted && session->request.mode == MODE_DIRECT;
    return !reached_disk || curve.knee == curve.deepest || name_limit(session, curve);
}

static bool run(struct session *session)
{
    const struct probe_request *request = &session->request;
    session->result.planned_rows = request->depths.count;
    for (size_t i = 0; i < request->depths.count; i++)
        if (run_depth(session, (uint32_t)request->depths.at[i], request->jobs) == NULL)
            return false;
    const struct probe_row *peak = curve_of(&session->result).peak;
    if (peak != NULL && request->jobs == 0 && !add_jobs(session, peak))
        return false;
    if (!conclude(session, curve_of(&session->result)))
        return false;
    const struct engine *engine = engine_for_depth();
    session_say(session, "The engine was %s%s.", engine->name,
                engine == &engine_uring ? ""
                                        : ", since io_uring is refused or older than Linux 5.12");
    return true;
}

const struct probe probe_queue = {
    .about = {"queue", "Random reads or writes at depths 1 to 128: the limit, and its kind", false},
    .takes = TAKES_BLOCK | TAKES_DEPTH | TAKES_JOBS | TAKES_MODE | TAKES_WRITE,
    .size_bytes = 256 * MIB,
    .time_ns = NS_PER_S,
    .blocks = {{4 * KIB}, 1},
    .depths = {{1, 2, 4, 8, 16, 32, 64, 128}, 8},
    .ranges_widely = true,
    .columns = "step,ops_s,kib_s,p50_us,p99_us,device_ops,spread_pct",
    .bar = "ops_s",
    .summary_keys = "knee_depth,peak_ops_s",
    .later_keys = "peak_jobs,limited_by",
    .word_key = "limited_by",
    .run = run,
};
