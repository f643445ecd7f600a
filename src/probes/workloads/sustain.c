/* One long stream, to find the cliff where an SSD's cache, a shingled zone or a burst credit runs
 * out. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "probes/session.h"
#include "util/clock.h"
#include "util/memory.h"
#include "util/text.h"

/* So many rows fit a screen. A long run gets more, so that its picture keeps moving. */
enum { LEAST_SLICES = 15, MOST_SLICES = 120 };
#define LONGEST_SLICE_NS (10 * NS_PER_S)
/* A slice that is off the mean by more than this share is worth a remark. */
#define UNSTEADY_SHARE 0.3

static void describe_writes(const struct session *session, char *plan, size_t size)
{
    const double seconds = seconds_of(session->request.time_ns);
    text_append(
        plan, size,
        "writes for %s into a scratch file of up to %s, of the %s that are free, and starts "
        "over if that is full; at 1 GB/s it would write %s in all",
        say_seconds(seconds).text, say_bytes((double)session->working_set_bytes).text,
        say_bytes((double)session->target.free_bytes).text,
        say_bytes(seconds * GIB * session->write_pct / ALL_WRITES).text);
}

/* ext4 makes writes that lengthen a file wait for each other. The file takes no space for this. */
static bool lengthen_file(struct session *session)
{
    struct target *target = &session->target;
    return ftruncate(target->fd, (off_t)session->working_set_bytes) == 0 ||
           fail_errno(&session->result.error, errno, "cannot make a scratch file of %s in %s",
                      say_bytes((double)session->working_set_bytes).text, target->path);
}

static void say_cliff(struct session *session, const char *verb, struct cliff cliff)
{
    session_say(session, "It %s at %s for the first %s (%s), and then falls off a cliff, to %s.",
                verb, say_speed(cliff.before_kib_s).text, say_bytes(cliff.bytes).text,
                say_seconds(cliff.seconds).text, say_speed(cliff.after_kib_s).text);
    if (fabs(cliff.bytes / (double)session->working_set_bytes - 1) < 0.1)
        session_say(session, "That is where it started over in the file, which may be the cause; "
                             "try another --size.");
    else
        session_say(session,
                    "A cache or a burst credit has run out there: plan with the lower speed.");
}

static void say_no_cliff(struct session *session, const char *verb, double mean_kib_s,
                         size_t rows_of_slice)
{
    const struct probe_result *result = &session->result;
    const struct probe_row *last = &result->rows[result->row_count - 1];
    double slowest = UNKNOWN;
    double fastest = UNKNOWN;
    for (const struct probe_row *row = result->rows; row <= last; row += rows_of_slice) {
        const double kib_s = row->kib_s + (rows_of_slice > 1 ? row[1].kib_s : 0);
        slowest = min_known(slowest, kib_s);
        fastest = max_known(fastest, kib_s);
    }
    session_say(session, "It %s at %s, and met no cliff in %s (%s).", verb,
                say_speed(mean_kib_s).text, say_bytes(last->total_bytes).text,
                say_seconds(last->elapsed_s).text);
    if (max_known(fastest - mean_kib_s, mean_kib_s - slowest) > UNSTEADY_SHARE * mean_kib_s)
        session_say(session, "The speed was not steady: it ranged from %s to %s.",
                    say_speed(slowest).text, say_speed(fastest).text);
    session_say(session, "A larger cache or credit would show only with a longer --time%s.",
                last->total_bytes > (double)session->working_set_bytes ? " and a larger --size"
                                                                       : "");
}

static void conclude(struct session *session, const struct step *step,
                     const struct speed_curve *curve)
{
    struct probe_figures *summary = &session->result.summary;
    const bool mixes = step_makes(step, OP_READ) && step_makes(step, OP_WRITE);
    const char *verb = step_makes(step, OP_WRITE) ? "writes" : "reads";
    const struct cliff cliff = speed_curve_find_cliff(
        curve, (double)(step->block_bytes * step_depth(step) * step_jobs(step)));
    probe_figure_set(summary, "burst_kib_s", cliff.before_kib_s);
    probe_figure_set(summary, "sustained_kib_s", cliff.after_kib_s);
    probe_figure_set(summary, "cliff_bytes", cliff.bytes);
    verb = mixes ? "reads and writes" : verb;
    if (known(cliff.bytes))
        say_cliff(session, verb, cliff);
    else
        say_no_cliff(session, verb, cliff.after_kib_s, mixes ? 2 : 1);
}

static bool run(struct session *session)
{
    struct step step = {.sync = SYNC_NEVER,
                        .write_pct = session->write_pct,
                        .block_bytes = session_first_block(session),
                        .depth = session_first_depth(session),
                        .jobs = session->request.jobs};
    const bool only_writes = !step_makes(&step, OP_READ);
    const bool mixes = !only_writes && step_makes(&step, OP_WRITE);
    const size_t slices =
        (size_t)CLAMP(session->request.time_ns / LONGEST_SLICE_NS, LEAST_SLICES, MOST_SLICES);
    text_copy(step.name, sizeof step.name, only_writes ? "write" : mixes ? "mixed" : "read");
    session->result.planned_rows = mixes ? 2 * slices : slices;
    if (only_writes && step_depth(&step) * step_jobs(&step) > 1 && !lengthen_file(session))
        return false;
    struct speed_curve *curve = memory_new(1, sizeof *curve);
    const bool ran = driver_run_in_slices(session, &step, slices, curve);
    if (ran && !session->result.rows[0].skipped)
        conclude(session, &step, curve);
    free(curve);
    return ran;
}

const struct probe probe_sustain = {
    .about = {"sustain", "A long write, or read: the cliff where a cache or a credit ends", false},
    .takes = TAKES_BLOCK | TAKES_DEPTH | TAKES_JOBS | TAKES_MIX | TAKES_WRITE,
    .size_bytes = 32 * GIB,
    .time_ns = 60 * NS_PER_S,
    .blocks = {{MIB}, 1},
    .write_pct = ALL_WRITES,
    .starts_empty = true,
    .ranges_widely = true,
    .describe_writes = describe_writes,
    .columns = "step,elapsed_s,total_bytes,kib_s,p50_us,p99_us",
    .bar = "kib_s",
    .summary_keys = "burst_kib_s,sustained_kib_s,cliff_bytes",
    .run = run,
};
