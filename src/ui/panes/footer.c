#include "ui/panes/footer.h"

#include "model/tables/events.h"
#include "ui/panes/replay_timeline.h"
#include "util/text.h"

enum { MOST_FOOTER_LINES = 3 };

/* Over whatever is there, so that no pane moves. It ends above line `end`. */
static void draw_notice(const struct shown *shown, int end, enum style style, const char *text)
{
    struct area above = {0, 0, end, shown->screen.width};
    struct area lines = cut_bottom(&above, MIN(paragraph_height(text, above.width),
                                               CLAMP(above.height / 5, 1, MOST_FOOTER_LINES)));
    area_clear(lines);
    draw_paragraph(&lines, style, text);
}

static void draw_notes(const struct shown *shown, int end)
{
    const struct table *events = frame_table(&shown->frame, &event_schema);
    char text[1200] = "";
    for (size_t i = 0; i < events->count; i++) {
        const struct event_row *event = table_row(events, i);
        text_append(text, sizeof text, "%s%s%s%s", i > 0 ? "; " : "", text_or(event->kind, ""),
                    event->kind != NULL ? ": " : "", text_or(event->text, ""));
    }
    draw_notice(shown, end, STYLE_KEY, text);
}

static void put_hint(struct area *line, const struct shown *shown, struct hint hint)
{
    const struct phrase key = keys_name(hint.action);
    const bool needs_root = hint.action == ACTION_TRACE || hint.action == ACTION_HEADROOM;
    if (hint.action == ACTION_TRACE && shown->data->latency_totals != NULL)
        hint.label = "untrace";
    else if (needs_root && !shown->data->is_privileged)
        return;
    if (!keys_applies(hint.action, shown_is_replay(shown)) ||
        shown_width(key.text) + shown_width(hint.label) + 3 > line->width)
        return;
    put_format(line, STYLE_KEY, " %s", key.text);
    put_format(line, STYLE_DIM, " %s ", hint.label);
}

static void draw_hints(const struct footer *footer, const struct shown *shown, struct area line)
{
    const struct hint of_replay[] = {{ACTION_PAUSE, shown->data->playing ? "pause" : "play"},
                                     {ACTION_NEXT_EVENT, "next"},
                                     {ACTION_GO_TO, "go to"}};
    const int quit_width = cut_right(&line, (int)strlen(" q quit ")).width;
    put_hint(&line, shown, (struct hint){ACTION_HELP, "help"});
    if (shown->paused && footer->over == OVER_NOTHING)
        put_hint(&line, shown, (struct hint){ACTION_PAUSE, "back to now"});
    for (size_t i = 0;
         shown_is_replay(shown) && footer->over == OVER_NOTHING && i < COUNT_OF(of_replay); i++)
        put_hint(&line, shown, of_replay[i]);
    for (const struct hint *hint = footer->hints; hint != NULL && hint->label != NULL; hint++)
        if (hint->action != ACTION_OTHER_GRAPHS || footer->hides_graphs)
            put_hint(&line, shown, *hint);
    line.width += quit_width;
    put_hint(&line, shown, (struct hint){ACTION_QUIT, "quit"});
}

void footer_cut(struct footer *footer, const struct shown *shown, struct area *area, enum over over)
{
    const char *trouble = shown->data->trouble;
    *footer = (struct footer){footer->prompt, .over = over};
    footer->keys = cut_bottom(area, area->height > 5 || footer->prompt->question != NULL);
    if (over == OVER_HELP)
        return;
    footer->timeline = cut_bottom(area, shown_is_replay(shown) && area->height > 10 ? 2 : 0);
    footer->verdict = cut_bottom(area, area->height > 4 && over != OVER_WHY);
    if (trouble[0] != '\0' && area->height > 3)
        footer->trouble = cut_bottom(area, MIN(paragraph_height(trouble, area->width - 2),
                                               CLAMP(area->height / 5, 1, MOST_FOOTER_LINES)));
}

void footer_draw(struct footer *footer, const struct shown *shown)
{
    char trouble[sizeof shown->data->trouble + 2];
    const bool asks = footer->prompt->question != NULL;
    if (footer->timeline.height > 0)
        footer->timeline = replay_timeline_draw(shown, footer->timeline);
    text_format(trouble, sizeof trouble, "! %s", shown->data->trouble);
    if (footer->trouble.height > 0)
        draw_paragraph(&footer->trouble, STYLE_ALARM, trouble);
    if (shown_is_past(shown) && footer->verdict.y > 5)
        draw_notes(shown, footer->verdict.y);
    if (asks)
        prompt_draw(footer->prompt, footer->keys);
    else
        draw_hints(footer, shown, footer->keys);
    if (shown->screen.height > 2)
        draw_notice(shown, shown->screen.height - asks, STYLE_BOLD, footer->prompt->message);
}
