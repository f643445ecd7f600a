/* An inquiry's causes as a few sentences. */
#include "util/text.h"
#include "why/advice.h"
#include "why/inquiry.h"

enum { SPELLED_CAUSES = 3 };

static bool evidence_has(const struct finding *cause, const char *words)
{
    const char *end = cause->text + cause->evidence_length;
    for (const char *at = cause->text; (at = strstr(at, words)) != NULL && at < end; at++)
        if (at == cause->text || at[-1] == ' ')
            return true;
    return false;
}

/* By its id, or by its name where that stands for several processes. */
static bool is_mentioned(const struct finding *cause, const char *process)
{
    char program[128];
    text_format(program, sizeof program, "%.*s (", (int)strcspn(process, "["), process);
    return evidence_has(cause, process) || evidence_has(cause, program);
}

static void add_names(struct buf *out, const struct finding *cause)
{
    char victim[128];
    size_t count = 0;
    if (cause->process != NULL && !is_mentioned(cause, cause->process)) {
        const char *unit = cgroup_unit(text_or(cause->cgroup, ""));
        buf_printf(out, " The busiest process is %s", cause->process);
        if (unit != NULL)
            buf_printf(out, " (%s)", unit);
        buf_printf(out, "%s%s.", cause->file != NULL ? ", in " : "", text_or(cause->file, ""));
    }
    for (const char *at = text_or(cause->victims, "");
         text_next_word(&at, '\n', victim, sizeof victim);)
        if (!is_mentioned(cause, victim) && !text_equal(victim, text_or(cause->process, "")))
            buf_printf(out, "%s%s", count++ == 0 ? " Affected: " : ", ", victim);
    if (count > 0)
        buf_add_char(out, '.');
}

static void add_line(struct buf *out, struct buf *line)
{
    text_add_visible(out, buf_text(line));
    buf_add_char(out, '\n');
    line->length = 0;
}

static void add_cause(struct buf *out, const struct finding *cause, bool is_first)
{
    struct buf line = {0};
    buf_printf(&line, "%s%.*s.", is_first ? "" : "Also: ", (int)cause->evidence_length,
               cause->text);
    add_names(&line, cause);
    add_line(out, &line);
    buf_printf(&line, "Try: %s", cause->advice);
    add_line(out, &line);
    advice_add_commands(out, cause);
    buf_free(&line);
}

/* A device's cause may name only others, so this says what it has to do with the one asked about.
 */
static void add_focus(struct buf *out, const struct inquiry *inquiry)
{
    const struct finding *first = inquiry->causes[0];
    struct buf line = {0};
    if (inquiry->focus_name == NULL || first == &inquiry->fallback ||
        !(inquiry->overview.waited_s > 0))
        return;
    buf_printf(&line, "In %s, %s waited %s for storage, summed over its processes.",
               say_seconds(inquiry->overview.seconds).text, inquiry->focus_name,
               say_seconds(inquiry->overview.waited_s).text);
    if (!first->concerns_focus)
        buf_add_text(&line, " On which device cannot be seen, so what follows may not concern it.");
    add_line(out, &line);
    buf_free(&line);
}

void inquiry_add_verdict(const struct inquiry *inquiry, struct buf *out)
{
    add_focus(out, inquiry);
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        const struct finding *cause = inquiry->causes[i];
        if (i < SPELLED_CAUSES)
            add_cause(out, cause, i == 0);
        else
            buf_printf(out, "%s%s on %s%s", i == SPELLED_CAUSES ? "Further: " : ", ",
                       kind_words[cause->kind], cause->device,
                       i + 1 == inquiry->cause_count ? ".\n" : "");
    }
    ruled_out_add(out, inquiry);
}
