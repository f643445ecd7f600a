/* A short run of what applies to the target, ending in what this storage is good and bad at. */
#include "probes/scratch_dir.h"
#include "probes/session.h"
#include "util/text.h"

enum { STREAM, PLAIN, CACHED, RANDOM, PARALLEL, MIXED, OVERWRITE, COMMIT, CREATE, WRITE, CHECKS };
#define LEAST_STREAM_BLOCK (64 * KIB)
#define WRITES .write_pct = ALL_WRITES

/* Good is what a SATA SSD does; bad is what a single hard disk does, or worse. */
static const struct check {
    const char *key, *subject;
    double good, bad; /* KiB/s for large blocks, else operations a second; 0 for no judgement */
    struct step step;
} checks[CHECKS] = {
    [STREAM] = {"stream_kib_s",
                "streaming reads",
                400 * 1024,
                100 * 1024,
                {"sequential-read", .block_bytes = MIB}},
    [PLAIN] = {"plain_kib_s",
               "plain reads",
               0,
               0,
               {"plain-read", .mode = MODE_COLD, .block_bytes = 64 * KIB}},
    [CACHED] = {"cached_kib_s",
                "cached reads",
                0,
                0,
                {"cached-read", .mode = MODE_WARM, .block_bytes = 64 * KIB}},
    [RANDOM] = {"random_ops_s",
                "single random reads",
                4000,
                500,
                {"random-read", .pattern = PATTERN_RANDOM, .block_bytes = 4 * KIB}},
    [PARALLEL] = {"parallel_ops_s",
                  "parallel random reads",
                  30000,
                  2000,
                  {"parallel-read", .pattern = PATTERN_RANDOM, .block_bytes = 4 * KIB,
                   .depth = 32}},
    [MIXED] = {"mixed_ops_s",
               "mixed load",
               20000,
               1500,
               {"mixed", .pattern = PATTERN_RANDOM, .sync = SYNC_NEVER, .write_pct = 30,
                .block_bytes = 4 * KIB, .depth = 32}},
    [OVERWRITE] = {"commit_ops_s",
                   "synchronous writes",
                   1000,
                   200,
                   {"sync-write", WRITES, .pattern = PATTERN_RANDOM, .block_bytes = 4 * KIB,
                    .synchronous = true}},
    [COMMIT] = {"commits_s",
                "commits",
                500,
                100,
                {"commit", &engine_commit, .mode = MODE_BUFFERED, WRITES,
                 .block_bytes = USUAL_RECORD_BYTES, .synchronous = true, .appends = true,
                 .own_files = true}},
    [CREATE] = {"create_ops_s",
                "durable small files",
                500,
                100,
                {"create-sync", &engine_create, .mode = MODE_BUFFERED, WRITES, .block_bytes = KIB,
                 .synchronous = true, .once = true}},
    [WRITE] = {"write_kib_s",
               "streaming writes",
               300 * 1024,
               80 * 1024,
               {"sequential-write", .sync = SYNC_TIMED, WRITES, .block_bytes = MIB}},
};

static const struct probe_row *run_creates(struct session *session, struct step step)
{
    struct scratch_dir scratch;
    struct error *error = &session->result.error;
    step.context = &scratch;
    step.span_bytes = MAX(MIN(session->working_set_bytes / (32 * KIB), 4000), 1) * step.block_bytes;
    const struct probe_row *row = NULL;
    if (scratch_dir_open(&scratch, &session->target, error))
        row = driver_run(session, &step, NULL);
    const bool removed =
        scratch_dir_close(&scratch, &session->target, row != NULL ? error : &session->leftover);
    return removed ? row : NULL;
}

static const struct probe_row *run_check(struct session *session, size_t which)
{
    struct step step = checks[which].step;
    if (which == CREATE && session->target.kind == TARGET_DIRECTORY)
        return run_creates(session, step);
    if (step.own_files) /* beside the working set, in what that leaves free */
        step.span_bytes = MAX(session->working_set_bytes / 32, step.block_bytes);
    return driver_run(session, &step, NULL);
}

static double figure_of(size_t which, const struct probe_row *row)
{
    if (which == MIXED)
        return row[OP_READ].ops_s + row[OP_WRITE].ops_s;
    return row->block_bytes >= LEAST_STREAM_BLOCK ? row->kib_s : row->ops_s;
}

/* A step that is not trusted gets no grade, and takes no other's away. */
static void say_grades(struct session *session, const struct probe_row *const rows[CHECKS])
{
    enum { GOOD, MIDDLING, BAD };
    static const char *const grades[] = {"Good at", "Middling at", "Bad at"};
    char lists[COUNT_OF(grades)][400] = {"", "", ""};
    char ungraded[400] = "";
    const char *reason = NULL;
    for (size_t i = 0; i < CHECKS; i++) {
        const bool streams = checks[i].step.block_bytes >= LEAST_STREAM_BLOCK;
        const double figure = figure_of(i, rows[i]);
        session_set(session, checks[i].key, figure, rows[i]);
        if (!rows[i]->trusted) {
            text_append(ungraded, sizeof ungraded, "%s%s", reason != NULL ? ", " : "",
                        checks[i].subject);
            reason = text_or(reason, rows[i]->note);
        }
        if (!rows[i]->trusted || !known(figure) || checks[i].good == 0)
            continue;
        char *list = lists[figure >= checks[i].good ? GOOD : MIDDLING];
        if (figure < checks[i].bad)
            list = lists[BAD];
        text_append(list, sizeof lists[0], "%s%s (%s%s)", list[0] != '\0' ? ", " : "",
                    checks[i].subject, streams ? say_speed(figure).text : say_number(figure).text,
                    streams ? "" : "/s");
        session->verdict_is_of_trusted_rows = true;
    }
    for (size_t i = 0; i < COUNT_OF(grades); i++)
        if (lists[i][0] != '\0')
            session_say(session, "%s %s.", grades[i], lists[i]);
    if (reason != NULL)
        session_say(session, "The figures for %s cannot be trusted: %s.", ungraded, reason);
}

static bool run(struct session *session)
{
    const struct probe_row *rows[CHECKS];
    session->result.planned_rows = CHECKS + 1; /* the mixed load has two */
    for (size_t i = 0; i < CHECKS; i++) {
        rows[i] = run_check(session, i);
        if (rows[i] == NULL)
            return false;
    }
    say_grades(session, rows);
    session_set(session, "commit_p99_us", rows[COMMIT]->p99_us, rows[COMMIT]);
    if (rows[COMMIT]->trusted && rows[COMMIT]->p99_us > ETCD_P99_US)
        session_say(session, "A commit's p99, %s, is over the 10 ms that etcd asks for.",
                    say_seconds(rows[COMMIT]->p99_us / 1e6).text);
    if (rows[PLAIN]->trusted && rows[STREAM]->trusted &&
        rows[PLAIN]->kib_s < 0.6 * rows[STREAM]->kib_s)
        session_say(session, "Plain reads of a file get only %s; 'dmon probe layers' says why.",
                    say_speed(rows[PLAIN]->kib_s).text);
    if (rows[RANDOM]->trusted && rows[RANDOM]->p99_us > 10 * rows[RANDOM]->p50_us)
        session_say(session, "Random reads have a long tail; 'dmon probe latency' draws it.");
    if (rows[PARALLEL]->trusted && rows[RANDOM]->trusted &&
        rows[PARALLEL]->ops_s < 1.5 * rows[RANDOM]->ops_s)
        session_say(session, "It gains little from parallel requests.");
    return true;
}

const struct probe probe_checkup = {
    .about = {"checkup", "A bit of each, in 30 seconds: what this storage is good and bad at",
              false},
    .size_bytes = 256 * MIB,
    .time_ns = 2200 * NS_PER_MS,
    .evicts = true,
    .may_overwrite = true,
    .also = "in a directory it also overwrites that data and makes a log and small files",
    .columns = "step,block_bytes,depth,kib_s,ops_s,p50_us,p99_us,spread_pct",
    .bar = "ops_s",
    .spans_magnitudes = true,
    .summary_keys = "stream_kib_s,plain_kib_s,cached_kib_s,random_ops_s,parallel_ops_s,commit_ops_"
                    "s,create_ops_s,write_kib_s",
    .later_keys = "mixed_ops_s,commits_s,commit_p99_us",
    .run = run,
};
