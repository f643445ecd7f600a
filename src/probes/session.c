#include "probes/session.h"

#include "util/clock.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/worker.h"

void session_report(struct session *session, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(session->result.activity, sizeof session->result.activity, pattern, arguments);
    va_end(arguments);
    if (!parent_send(&session->result, sizeof session->result))
        worker_cancelled = 1;
}

void session_say(struct session *session, const char *pattern, ...)
{
    char *verdict = session->result.verdict;
    char sentence[sizeof session->result.verdict];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(sentence, sizeof sentence, pattern, arguments);
    va_end(arguments);
    text_append(verdict, sizeof sentence, "%s%s", verdict[0] != '\0' ? " " : "", sentence);
}

void session_set(struct session *session, const char *key, double number,
                 const struct probe_row *row)
{
    probe_figure_set(&session->result.summary, key, number)->row_from_1 =
        (size_t)(row - session->result.rows) + 1;
}

static struct probe_row *add_row(struct probe_result *result, const struct step *part)
{
    if (result->row_count == PROBE_ROWS)
        abort(); /* the limits on --block and --depth keep every probe below this */
    struct probe_row *row = &result->rows[result->row_count++];
    probe_row_init(row);
    row->time = timestamp_local(clock_wall_ns());
    text_copy(row->step, sizeof row->step, part->name);
    text_copy(row->mode, sizeof row->mode, cache_mode_words[part->mode]);
    row->depth = step_depth(part);
    row->jobs = step_jobs(part);
    return row;
}

struct probe_row *session_add_rows(struct session *session, const struct step *step,
                                   const char *skip)
{
    struct probe_row *first = &session->result.rows[session->result.row_count];
    for (const struct step *part = step; part != NULL; part = part->beside)
        for (enum op op = OP_READ; op <= OP_WRITE; op++) {
            if (!step_makes(part, op))
                continue;
            struct probe_row *row = add_row(&session->result, part);
            row->block_bytes = (double)step_request_bytes(part, op);
            if (step_makes(part, OP_READ) && step_makes(part, OP_WRITE))
                text_append(row->step, sizeof row->step, op == OP_READ ? "-read" : "-write");
            row->skipped = skip[0] != '\0';
            text_copy_elided(row->note, sizeof row->note, skip);
        }
    return first;
}

uint64_t session_first_block(struct session *session)
{
    if (session->request.blocks.count > 1)
        probe_result_warn(&session->result, "only the first block size was used");
    return session->request.blocks.at[0];
}

uint32_t session_first_depth(struct session *session)
{
    if (session->request.depths.count > 1)
        probe_result_warn(&session->result, "only the first depth was used");
    return (uint32_t)session->request.depths.at[0];
}

bool session_each_load(struct session *session, size_t rows_of_each,
                       bool (*run)(struct session *session, uint64_t block_bytes, uint32_t depth))
{
    const struct probe_request *request = &session->request;
    session->result.planned_rows = request->blocks.count * request->depths.count * rows_of_each;
    if (session->result.planned_rows > PROBE_ROWS)
        return fail_usage(&session->result.error,
                          "that makes over %d rows; give fewer sizes or depths", PROBE_ROWS);
    for (size_t b = 0; b < request->blocks.count; b++)
        for (size_t d = 0; d < request->depths.count; d++)
            if (!run(session, request->blocks.at[b], (uint32_t)request->depths.at[d]))
                return false;
    return true;
}

struct step session_random_step(const struct session *session, uint64_t block_bytes, uint32_t depth)
{
    struct step step = {.mode = session->request.mode,
                        .pattern = PATTERN_RANDOM,
                        .sync = SYNC_NEVER,
                        .write_pct = session->write_pct,
                        .block_bytes = block_bytes,
                        .depth = depth,
                        .jobs = session->request.jobs};
    if (step.mode == MODE_COLD)
        step.advice = ADVICE_OFF; /* or later reads would find what earlier ones had fetched */
    if (step.mode != MODE_DIRECT && step.write_pct > 0) {
        step.mode = MODE_BUFFERED;
        step.synchronous = true;
    }
    return step;
}

static void begin(struct session *session)
{
    struct probe_request *request = &session->request;
    const struct probe *probe = request->probe;
    struct probe_result *result = &session->result;
    request->time_ns = request->time_ns > 0 ? request->time_ns : probe->time_ns;
    request->blocks = request->blocks.count > 0 ? request->blocks : probe->blocks;
    if (request->depths.count == 0)
        request->depths = probe->depths.count > 0 ? probe->depths : (struct number_list){{1}, 1};
    result->trusted = true;
    result->sums_up_first_step = probe->sums_up_first_step;
    result->spans_magnitudes = probe->spans_magnitudes;
    text_copy(result->probe, sizeof result->probe, probe->about.name);
    text_copy(result->target, sizeof result->target, request->target);
    text_copy(result->columns, sizeof result->columns, probe->columns);
    text_copy(result->bar, sizeof result->bar, probe->bar);
    probe_add_summary_keys(probe, &result->summary);
}

/* Fails if nothing was measured. The first untrusted row replaces the verdict with its reason,
 * unless the probe has left such rows out of it. */
static bool conclude(struct session *session)
{
    struct probe_result *result = &session->result;
    const struct probe_row *untrusted = NULL;
    const struct probe_row *skipped = NULL;
    bool measured = false;
    for (size_t i = 0; i < result->row_count; i++) {
        const struct probe_row *row = &result->rows[i];
        measured |= !row->skipped && row->mode[0] != '\0';
        if (!row->trusted && untrusted == NULL)
            untrusted = row;
        if (row->skipped && skipped == NULL)
            skipped = row;
    }
    if (!measured && skipped != NULL)
        return fail(&result->error, "cannot probe %s: %s", session->target.path, skipped->note);
    if (untrusted != NULL && !session->verdict_is_of_trusted_rows)
        text_format(result->verdict, sizeof result->verdict, "This result cannot be trusted: %s.",
                    untrusted->note);
    return true;
}

void session_main(void *request)
{
    struct session *session = memory_new(1, sizeof *session);
    struct probe_result *result = &session->result;
    session->request = *(const struct probe_request *)request;
    begin(session);
    const bool done = session_prepare(session, &result->error) &&
                      session->request.probe->run(session) && conclude(session);
    struct error drained;
    const bool stopped = !room_release(&session->room, &drained) && !done;
    verifier_free(&session->verifier);
    target_close(&session->target);
    result->finished = true;
    result->cancelled = !done && worker_cancelled && !stopped;
    result->failed = !done;
    if (stopped)
        result->error = drained;
    if (result->cancelled)
        error_set(&result->error, 0, false, "%s on %s was cancelled", result->probe,
                  result->target);
    if (session->leftover.text[0] != '\0')
        error_hint(&result->error, "%s", session->leftover.text);
    if (!done) {
        result->trusted = false;
        result->verdict[0] = '\0';
    }
    session_report(session, "finished");
    free(session);
}
