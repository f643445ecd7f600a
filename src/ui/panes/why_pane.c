#include "ui/panes/why_pane.h"

#include "util/text.h"
#include "why/advice.h"
#include "why/verdict.h"

/* The loop knows the devices from further back than the history, but in the past it would know
 * their future too. */
void why_inquire(const struct shown *shown, struct inquiry *inquiry, uint64_t most_learnt)
{
    const uint64_t first = shown_first_judged(shown);
    struct frame frame = {0};
    inquiry_begin(inquiry, &shown->choices->selection);
    inquiry->findings.is_current = !shown_is_past(shown) && !shown_is_replay(shown);
    inquiry->findings.has_keys = inquiry->findings.is_current && shown->data->is_privileged;
    if (!shown_is_past(shown))
        findings_visit_baselines(shown->data->findings, findings_adopt_baseline,
                                 &inquiry->findings);
    const uint64_t learnt =
        shown_is_past(shown) ? MIN(first - shown->history->first, most_learnt) : 0;
    for (uint64_t i = first - learnt; i <= shown->number; i++) {
        history_load(shown->history, i, &frame);
        if (i < first)
            findings_learn(&inquiry->findings, &frame);
        else
            inquiry_take(inquiry, &frame);
    }
    frame_free(&frame);
    if (inquiry->overview.seconds > 0)
        verdict_reach(inquiry);
}

/* Part of a command may do something else than the whole, so it is never cut or wrapped. */
static void draw_verdict_line(struct area *area, const char *line)
{
    const char *command = text_after(line, COMMAND_MARK);
    if (command == NULL) {
        draw_paragraph(area, text_after(line, "Try: ") != NULL ? STYLE_BOLD : STYLE_PLAIN, line);
        return;
    }
    const int spare = area->width - shown_width(command);
    if (spare < 0) {
        draw_line(area, STYLE_DIM, "  (needs %d columns; 'dmon why' prints it)",
                  shown_width(command));
        return;
    }
    struct area row = cut_top(area, 1);
    put_spaces(&row, STYLE_PLAIN, MIN(spare, 3));
    put_text(&row, STYLE_BOLD, command);
}

static void draw_verdict(const struct shown *shown, struct inquiry *inquiry, struct area area)
{
    const struct overview *seen = &inquiry->overview;
    struct buf verdict = {0};
    char line[4096];
    verdict_add_lines(inquiry, &verdict);
    draw_rule(&area, "Why, from %s to %s: %s", timestamp_clock(seen->start).text,
              timestamp_clock(seen->end).text,
              inquiry->cause_count > 0 ? kind_words[inquiry->causes[0]->kind] : "unknown");
    for (const char *at = buf_text(&verdict); text_next_word(&at, '\n', line, sizeof line);)
        draw_verdict_line(&area, line);
    cut_top(&area, 1);
    if (!seen->is_traced)
        draw_line(&area, STYLE_CALM, "Not seen: single requests%s.",
                  shown_is_past(shown)         ? ", since this was not traced"
                  : shown->data->is_privileged ? "; t traces them"
                                               : ", which only root can trace");
    for (size_t i = 0; i < seen->unseen.count; i++) {
        text_format(line, sizeof line, "Not seen: %s",
                    name_map_name(name_map_at(&seen->unseen, i)));
        draw_paragraph(&area, STYLE_CALM, line);
    }
    buf_free(&verdict);
}

void why_pane_draw(const struct shown *shown, struct area area)
{
    struct inquiry inquiry;
    why_inquire(shown, &inquiry, HISTORY_FRAMES);
    if (shown_selects_nothing(shown))
        draw_paragraph(&area, STYLE_PLAIN, NOTHING_SELECTED);
    else if (inquiry.overview.seconds > 0)
        draw_verdict(shown, &inquiry, area);
    else
        draw_rule(&area, "Why: the answer comes with the first sample");
    inquiry_free(&inquiry);
}
