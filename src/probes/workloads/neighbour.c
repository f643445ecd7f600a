/* Small reads alone, and then beside streams: what a backup would do to a database here. */
#include "probes/session.h"
#include "util/text.h"

enum { ALONE, READER, WRITER, BOTH, SCENES, ROWS = 8 };
/* About what read-ahead and writeback keep in flight for a copy. */
enum { STREAM_DEPTH = 4 };
/* From these factors on, a backup would be felt, and would hurt. */
#define FELT_FACTOR 2.0
#define HURTING_FACTOR 5.0

static const struct {
    const char *name, *company;
} scenes[SCENES] = {{"alone", ""},
                    {"beside-reader", "a streaming reader"},
                    {"beside-writer", "a streaming writer"},
                    {"beside-both", "both"}};

/* The small reads have the first half of the working set and each stream a quarter, so that no
 * stream fetches their blocks into a drive's cache. */
static struct step stream(const struct session *session, const char *name, enum op op)
{
    const uint64_t quarter = session->working_set_bytes / 4 / MIB * MIB;
    struct step step = {.write_pct = op == OP_WRITE ? ALL_WRITES : 0,
                        .block_bytes = MIB,
                        .start_bytes = (op == OP_WRITE ? 3 : 2) * quarter,
                        .span_bytes = quarter,
                        .depth = STREAM_DEPTH};
    text_copy(step.name, sizeof step.name, name);
    return step;
}

static const struct probe_row *run_scene(struct session *session, size_t scene)
{
    struct step reads =
        session_random_step(session, session_first_block(session), session_first_depth(session));
    struct step reader = stream(session, scene == BOTH ? "both-reader" : "reader", OP_READ);
    const struct step writer = stream(session, scene == BOTH ? "both-writer" : "writer", OP_WRITE);
    const struct step *const company[SCENES] = {NULL, &reader, &writer, &reader};
    text_copy(reads.name, sizeof reads.name, scenes[scene].name);
    reads.span_bytes = 2 * reader.span_bytes;
    reads.beside = company[scene];
    reader.beside = scene == BOTH ? &writer : NULL;
    return driver_run(session, &reads, NULL);
}

static const char *effect_of(double factor)
{
    if (factor >= HURTING_FACTOR)
        return "would hurt a database here; limit its speed, or give it a disk of its own";
    return factor >= FELT_FACTOR ? "would be felt by a database here" : "would hardly be felt here";
}

static void conclude(struct session *session, const struct probe_row *const rows[SCENES])
{
    const struct probe_row *worst = rows[READER];
    char list[256] = "";
    for (size_t scene = READER; scene < SCENES && !rows[scene]->skipped; scene++) {
        worst = rows[scene]->p99_us > worst->p99_us ? rows[scene] : worst;
        text_append(list, sizeof list, ", %s beside %s",
                    say_seconds(rows[scene]->p99_us / 1e6).text, scenes[scene].company);
    }
    const double factor = ratio(worst->p99_us, rows[ALONE]->p99_us);
    session_set(session, "alone_p99_us", rows[ALONE]->p99_us, rows[ALONE]);
    session_set(session, "beside_p99_us", worst->p99_us, worst);
    probe_figure_set(&session->result.summary, "slowdown_factor", factor);
    if (!known(factor))
        return;
    session_say(session, "The p99 of small reads is %s alone%s.",
                say_seconds(rows[ALONE]->p99_us / 1e6).text, list);
    session_say(session,
                "At worst that is %s times as long, and their rate goes from %s to %s a second: a "
                "backup %s.",
                say_number(factor).text, say_number(rows[ALONE]->ops_s).text,
                say_number(worst->ops_s).text, effect_of(factor));
    if (worst->ops < 100)
        session_say(session, "Fewer than 100 reads say little about a p99; try a longer --time.");
}

static bool run(struct session *session)
{
    const struct probe_row *rows[SCENES];
    if (session->working_set_bytes < 4 * MIB)
        return fail(
            &session->result.error,
            "cannot probe %s: the working set, %s, is shorter than the 4 MB that neighbour needs",
            session->target.path, say_bytes((double)session->working_set_bytes).text);
    session->result.planned_rows = ROWS;
    for (size_t scene = 0; scene < SCENES; scene++) {
        rows[scene] = run_scene(session, scene);
        if (rows[scene] == NULL)
            return false;
    }
    conclude(session, rows);
    return true;
}

const struct probe probe_neighbour = {
    .about = {"neighbour", "Small reads alone and beside streams: a backup's cost to a database",
              false},
    .takes = TAKES_BLOCK | TAKES_DEPTH | TAKES_JOBS,
    .size_bytes = GIB,
    .time_ns = 4 * NS_PER_S,
    .blocks = {{4 * KIB}, 1},
    .ranges_widely = true,
    .may_overwrite = true,
    .also = "in a directory it also rewrites a quarter of that data during two of its steps",
    .columns = "step,block_bytes,ops_s,kib_s,p50_us,p99_us,spread_pct",
    .bar = "",
    .summary_keys = "alone_p99_us,beside_p99_us,slowdown_factor",
    .run = run,
};
