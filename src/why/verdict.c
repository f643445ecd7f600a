#include "why/verdict.h"

#include <stdlib.h>

#include "util/text.h"
#include "why/advice.h"
#include "why/episode.h"
#include "why/no_cause.h"

enum { SPELLED_CAUSES = 3 };

/* A fault counts for a focus if it costs that time, or makes its calls fail. */
static bool concerns(const struct inquiry *inquiry, const struct finding *finding)
{
    if (finding->is_withdrawn)
        return false;
    if (!focus_narrows(&inquiry->focus) || finding->kind >= FIRST_MEASURED)
        return true;
    /* Its waits may be for any device if they cannot be seen, but who was refused space is known.
     */
    if (!finding->concerns_focus)
        return inquiry->findings.judges_unnamed && !text_equal(finding->device, "total");
    return finding->kind == KIND_errors || finding->kind == KIND_full ||
           finding->lost_s >= LEAST_HARM_S;
}

/* Whether the first lists the second's first victim, or is about the same program. */
static bool is_among_victims(const struct finding *a, const struct finding *b)
{
    char victim[128] = "";
    text_next_word(&(const char *){text_or(b->victims, "")}, '\n', victim, sizeof victim);
    return text_equal(a->program, b->program) ||
           text_has_word(text_or(a->victims, ""), '\n', victim);
}

/* Whether the first, which is of the same stack, leaves nothing for the second to say. */
static bool makes_needless(const struct finding *a, const struct finding *b)
{
    const bool is_heavier = a->lost_s > b->lost_s || (a->lost_s == b->lost_s && a > b);
    if (a->kind == b->kind && a->is_own_pace == b->is_own_pace)
        return is_heavier && (b->culprits == NULL || text_has_word(text_or(a->culprits, ""), '\n',
                                                                   text_or(b->process, "?")));
    /* A symptom can be found a moment before the fault that causes it. */
    if ((a->explains & KIND_BIT(b->kind)) != 0 && b->start.ns <= a->start.ns &&
        seconds_of(a->start.ns - b->start.ns) <= LEAST_EPISODE_S && b->end.ns <= a->end.ns)
        return true;
    /* How a load runs when nothing is wrong is the background of the trouble, and no second cause.
     */
    if (b->is_own_pace && !a->is_own_pace)
        return a->seconds >= SMALL_SHARE * b->seconds;
    /* Another program's wait is no background, but a victim that would go unlisted. */
    return b->is_own_pace && is_heavier && (b->program[0] == '\0' || is_among_victims(a, b));
}

static int costlier_first(const void *left, const void *right)
{
    const struct finding *a = *(const struct finding *const *)left;
    const struct finding *b = *(const struct finding *const *)right;
    const double keys[][2] = {{a->lost_s, b->lost_s}, {b->kind, a->kind}};
    const int order = larger_first(keys, COUNT_OF(keys));
    return order != 0 ? order : strcmp(a->device, b->device);
}

void verdict_reach(struct inquiry *inquiry)
{
    struct findings *findings = &inquiry->findings;
    if (inquiry->overview.printed_by != NULL && !inquiry->overview.has_times)
        return;
    findings_settle(findings, inquiry->overview.seconds / 2);
    findings_refresh(findings);
    const struct finding **causes = memory_new(findings->count + 1, sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->all[i];
        bool is_needed = concerns(inquiry, finding);
        for (size_t o = 0; is_needed && o < findings->count; o++) {
            const struct finding *other = &findings->all[o];
            is_needed = o == i || !text_equal(other->stack, finding->stack) ||
                        !concerns(inquiry, other) || !makes_needless(other, finding);
        }
        if (is_needed)
            causes[count++] = finding;
    }
    inquiry->cause_count = count;
    if (no_cause_write_unplaced(inquiry))
        causes[count++] = &inquiry->unplaced;
    if (count == 0) {
        no_cause_write(inquiry);
        causes[count++] = &inquiry->fallback;
    }
    qsort(causes, count, sizeof(void *), costlier_first);
    inquiry->cause_count = MIN(count, MOST_CAUSES);
    memcpy(inquiry->causes, causes, inquiry->cause_count * sizeof(void *));
    free(causes);
}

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

/* "tar and rsync". One of the program's own name keeps its id. */
static void add_culprits(struct buf *out, const struct inquiry *inquiry, const char *program)
{
    struct name_map names = {0};
    char name[128];
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        const struct finding *cause = inquiry->causes[i];
        const char *at = text_equal(cause->program, program) ? text_or(cause->culprits, "") : "";
        while (text_next_word(&at, '\n', name, sizeof name)) {
            const size_t length = strcspn(name, "[");
            if (strncmp(name, program, length) != 0 || program[length] != '\0')
                name[length] = '\0';
            name_map_obtain(&names, name, NULL);
        }
        if (cause->has_unnamed_culprit && text_equal(cause->program, program))
            name_map_obtain(&names, "that other load", NULL);
    }
    for (size_t i = 0; i < names.count; i++)
        buf_printf(out, "%s%s",
                   i == 0                ? ""
                   : i + 1 < names.count ? ", "
                                         : " and ",
                   name_map_name(name_map_at(&names, i)));
    if (names.count == 0)
        buf_add_text(out, "that other load");
    name_map_clear(&names);
}

void verdict_add_prediction(const struct inquiry *inquiry, const char *program, struct buf *out)
{
    const struct program_account *account = accounts_find(&inquiry->accounts, program);
    if (account == NULL)
        return;
    const struct what_if gain = account_what_if(account, inquiry_curve(inquiry));
    const double least = 1 + LEAST_LOST_SHARE;
    double factor = gain.no_culprits;
    bool has_culprit = false;
    for (size_t i = 0; i < inquiry->cause_count; i++)
        has_culprit |= inquiry->causes[i]->has_culprit;
    if (has_culprit && factor >= least) {
        buf_add_text(out, "Without ");
        add_culprits(out, inquiry, program);
    } else if (gain.double_cache >= max_known(least, gain.half_latency)) {
        factor = gain.double_cache;
        buf_add_text(out, "With twice the cache");
    } else if (gain.half_latency >= least) {
        factor = gain.half_latency;
        buf_add_text(out, "On storage with half the latency");
    } else {
        return;
    }
    buf_printf(out, ", %s would be about %.*f times faster.", program, factor < 3 ? 1 : 0, factor);
    if (gain.double_cache < 1 + SMALL_SHARE)
        buf_add_text(out, " More memory would not help.");
}

static void add_cause(struct buf *out, const struct inquiry *inquiry, size_t rank)
{
    const struct finding *cause = inquiry->causes[rank];
    struct buf line = {0};
    buf_printf(&line, "%s%.*s.", rank == 0 ? "" : "Also: ", (int)cause->evidence_length,
               cause->text);
    add_names(&line, cause);
    const bool has_ended = seconds_of(inquiry->overview.end.ns - cause->end.ns) > LEAST_EPISODE_S;
    if (has_ended && timestamp_has_clock(cause->end))
        buf_printf(&line, " That was until %s.", timestamp_clock(cause->end).text);
    add_line(out, &line);
    /* Of a full queue it is not known what latency it hides. */
    if (rank == 0 && cause->kind != KIND_busy && cause->kind != KIND_saturated)
        verdict_add_prediction(inquiry, cause->program, &line);
    if (line.length > 0)
        add_line(out, &line);
    if (cause->advice != NULL) {
        buf_printf(&line, "Try: %s", cause->advice);
        add_line(out, &line);
    }
    advice_add_commands(out, cause);
    buf_free(&line);
}

static void add_closing_lines(struct buf *out, const struct inquiry *inquiry)
{
    uint32_t found = 0;
    for (size_t i = 0; i < inquiry->findings.count; i++)
        found |= KIND_BIT(inquiry->findings.all[i].kind);
    bool has_trouble = false;
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        found |= KIND_BIT(inquiry->causes[i]->kind);
        has_trouble |= kind_is_trouble(inquiry->causes[i]->kind);
    }
    const char *unwell = inquiry->overview.coverage.unwell;
    if (unwell[0] != '\0' && !has_trouble && !focus_narrows(&inquiry->focus)) {
        buf_add_text(out, "Mind the health of ");
        text_add_visible(out, unwell);
        buf_add_text(out, ".\n");
    }
    ruled_out_add(out, &inquiry->overview.coverage, found);
}

void verdict_add_lines(const struct inquiry *inquiry, struct buf *out)
{
    const struct finding *first = inquiry->causes[0];
    if (inquiry->cause_count == 0) {
        buf_printf(out,
                   "Nothing can be told from these figures, since %s.\n"
                   "Try: take samples while it is slow, with 'iostat -xty 1 60'\n",
                   inquiry->overview.seconds > 0 ? "they have no latency and no queue"
                                                 : "they are an average since boot");
        return;
    }
    if (focus_narrows(&inquiry->focus) && first->device[0] != '\0' && !first->concerns_focus) {
        text_add_visible(out, inquiry->focus.name);
        buf_add_text(out, " waits for a device that cannot be seen, so what follows may not "
                          "concern it.\n");
    }
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        const struct finding *cause = inquiry->causes[i];
        if (i < SPELLED_CAUSES)
            add_cause(out, inquiry, i);
        else
            buf_printf(out, "%s%s on %s%s", i == SPELLED_CAUSES ? "Further: " : ", ",
                       kind_words[cause->kind], cause->device,
                       i + 1 == inquiry->cause_count ? ".\n" : "");
    }
    add_closing_lines(out, inquiry);
}
