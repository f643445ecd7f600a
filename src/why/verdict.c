/* An inquiry's causes as a few sentences. */
#include "util/text.h"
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
    buf_free(&line);
}

/* Only what was looked at, and of which no episode had any sign. */
static void add_ruled_out(struct buf *out, const struct inquiry *inquiry)
{
    const struct overview *seen = &inquiry->overview;
    const bool is_well = seen->unwell[0] == '\0' && !seen->misses_health;
    const struct {
        const char *words;
        uint32_t kinds;
        bool was_seen;
    } topics[] = {
        {"errors", KIND(errors), is_well && !seen->misses_errors},
        {"space", KIND(full), is_well && seen->sees_space},
        {"cgroup limits", KIND(throttled) | KIND(thrashing) | KIND(writeback), seen->sees_cgroups},
        {"the array", KIND(degraded) | KIND(rebuilding) | KIND(slow_member),
         is_well && seen->sees_array},
        {"memory", KIND(thrashing) | KIND(swapping) | KIND(cache_misses), seen->sees_memory}};
    uint32_t found = 0;
    size_t count = 0;
    for (size_t i = 0; i < inquiry->findings.count; i++)
        found |= KIND_BIT(inquiry->findings.all[i].kind);
    for (size_t i = 0; i < COUNT_OF(topics); i++)
        if (topics[i].was_seen && (topics[i].kinds & found) == 0)
            buf_printf(out, "%s%s", count++ == 0 ? "Ruled out: " : ", ", topics[i].words);
    if (count > 0)
        buf_add_text(out, ".\n");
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
    const struct overview *seen = &inquiry->overview;
    bool has_trouble = false;
    add_focus(out, inquiry);
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        const struct finding *cause = inquiry->causes[i];
        has_trouble |= kind_is_trouble(cause->kind);
        if (i < SPELLED_CAUSES)
            add_cause(out, cause, i == 0);
        else
            buf_printf(out, "%s%s on %s%s", i == SPELLED_CAUSES ? "Further: " : ", ",
                       kind_words[cause->kind], cause->device,
                       i + 1 == inquiry->cause_count ? ".\n" : "");
    }
    if (seen->unwell[0] != '\0' && !has_trouble && inquiry->focus_name == NULL) {
        buf_add_text(out, "Mind the health of ");
        text_add_visible(out, seen->unwell);
        buf_add_text(out, ".\n");
    }
    add_ruled_out(out, inquiry);
}
