/* Cold reads in three patterns, by read and by mmap, with read-ahead off, normal and doubled. The
 * advice holds for the probe's own descriptor, so no setting changes. */
#include "collect/files/extents.h"
#include "probes/session.h"
#include "util/text.h"

enum { PATTERNS = 3, METHODS = 2, ADVICES = 3 };
/* A random pass reads only this part of the file, or it would end up using all that was fetched. */
enum { RANDOM_PART = 16 };

static const char *const pattern_words[PATTERNS] = {"sequential", "strided", "random"};
static const char *const method_words[METHODS] = {"read", "mmap"};

static double fetched_per_used(const struct probe_row *row)
{
    return ratio(row->device_bytes, row->bytes);
}

static void conclude(struct session *session,
                     const struct probe_row *rows[PATTERNS][METHODS][ADVICES])
{
    const struct probe_row *const *scan = rows[PATTERN_SEQUENTIAL][0];
    const struct probe_row *const *worst = scan;
    for (size_t p = 0; p < PATTERNS; p++)
        for (size_t m = 0; m < METHODS; m++)
            if (fetched_per_used(rows[p][m][ADVICE_NORMAL]) >
                fetched_per_used(worst[ADVICE_NORMAL]))
                worst = rows[p][m];
    const double waste = fetched_per_used(worst[ADVICE_NORMAL]);
    probe_figure_set(&session->result.summary, "worst_amplification", waste);
    session_say(
        session,
        "A sequential read gets %s without read-ahead, %s with it (%s), and %s with twice as much.",
        say_speed(scan[ADVICE_OFF]->kib_s).text, say_speed(scan[ADVICE_NORMAL]->kib_s).text,
        say_bytes(session->target.read_ahead_kib * 1024).text,
        say_speed(scan[ADVICE_DOUBLED]->kib_s).text);
    if (waste >= 2)
        session_say(session,
                    "It wastes most in %s, which fetches %s times what it uses and gets %s, "
                    "against %s without.",
                    worst[ADVICE_NORMAL]->step, say_number(waste).text,
                    say_speed(worst[ADVICE_NORMAL]->kib_s).text,
                    say_speed(worst[ADVICE_OFF]->kib_s).text);
    else if (known(waste))
        session_say(session, "No pattern fetches much more than it uses.");

    const double extents =
        session->target.kind == TARGET_DEVICE ? UNKNOWN : extents_count(session->target.fd);
    const double extent_bytes = ratio((double)session->target.length_bytes, extents);
    probe_figure_set(&session->result.summary, "extents", extents);
    const bool fragmented = extents > 8 && extent_bytes < MIB;
    if (known(extents))
        session_say(session, "The file has %.0f extent%s%s.", extents, extents == 1 ? "" : "s",
                    fragmented ? ": it is fragmented, which breaks up read-ahead" : "");
}

static bool run(struct session *session)
{
    static const enum advice order[ADVICES] = {ADVICE_OFF, ADVICE_NORMAL, ADVICE_DOUBLED};
    static const char *const advice_words[ADVICES] = {"normal", "off", "doubled"};
    const struct probe_row *rows[PATTERNS][METHODS][ADVICES];
    const size_t count = (size_t)PATTERNS * METHODS * ADVICES;
    const uint64_t block_bytes = session->request.blocks.at[0];
    session->result.planned_rows = count;
    for (size_t i = 0; i < count; i++) {
        const size_t method = i / ADVICES % METHODS;
        struct step step = {.engine = method == 0 ? &engine_plain : &engine_mapped,
                            .mode = MODE_COLD,
                            .pattern = (enum pattern)(i / ADVICES / METHODS),
                            .advice = order[i % ADVICES],
                            .block_bytes = block_bytes};
        if (step.pattern == PATTERN_RANDOM)
            step.pass_ops = MAX(session->working_set_bytes / block_bytes / RANDOM_PART, 1);
        text_format(step.name, sizeof step.name, "%s-%s-%s", pattern_words[step.pattern],
                    method_words[method], advice_words[step.advice]);
        rows[step.pattern][method][step.advice] = driver_run(session, &step, NULL);
        if (rows[step.pattern][method][step.advice] == NULL)
            return false;
    }
    conclude(session, rows);
    return true;
}

const struct probe probe_readahead = {
    .about = {"readahead", "What read-ahead gains and wastes, by pattern, with read and mmap",
              false},
    .takes = TAKES_BLOCK,
    .size_bytes = 128 * MIB,
    .time_ns = 500 * NS_PER_MS,
    .blocks = {{16 * KIB}, 1},
    .evicts = true,
    .columns = "step,kib_s,amplification,device_ops,device_size_bytes",
    .bar = "kib_s",
    .summary_keys = "worst_amplification,extents",
    .run = run,
};
