/* The Events view: findings, marks, probes and losses. */
#include <stdlib.h>

#include "model/tables/events.h"
#include "ui/screens/desk.h"
#include "util/text.h"

enum { DETAIL_LINES_SHOWN = 8, LONGEST_USUAL_TEXT = 600 };

static void add_findings(const struct desk *desk, struct frame *all)
{
    struct scope scope = {.selection = &desk->shown.choices->selection,
                          .frame = &desk->shown.frame};
    for (size_t i = 0; i < shown_finding_count(&desk->shown); i++)
        if (scope_has(&scope, shown_finding(&desk->shown, i)->device))
            finding_add_as_event(all, shown_finding(&desk->shown, i));
    scope_free(&scope);
}

/* The timeline spells each as "KIND: TEXT". */
static void add_notes(const struct timeline *timeline, struct frame *all)
{
    for (size_t i = 0; i < timeline->event_count; i++) {
        const char *text = timeline->events[i].text;
        const char *colon = strstr(text, ": ");
        char kind[16] = "";
        if (colon != NULL && colon < text + sizeof kind)
            text_format(kind, sizeof kind, "%.*s", (int)(colon - text), text);
        all->time = timeline->events[i].time;
        frame_add_event(all, kind, kind[0] != '\0' ? colon + 2 : text);
    }
}

static int later_first(const void *left, const void *right)
{
    const struct event_row *a = left;
    const struct event_row *b = right;
    if (a->start.ns != b->start.ns)
        return a->start.ns > b->start.ns ? -1 : 1;
    return strcmp(text_or(a->text, ""), text_or(b->text, ""));
}

/* They are of all times, so the frame that holds them is the view's own. */
static const struct event_row *fill(struct desk *desk)
{
    static struct frame of_all_times;
    struct frame *all = &of_all_times;
    frame_reset(all);
    add_findings(desk, all);
    add_notes(desk->shown.data->notes, all);
    struct table *events = frame_open_table(all, &event_schema);
    if (events->count > 1)
        qsort(events->rows, events->count, sizeof(struct event_row), later_first);
    desk_table(desk)->cursor.key[0] = '\0'; /* a finding's text and end change while it lasts */
    return desk_fill_table(desk, all, NULL, "start");
}

static enum style cell_style(const struct column *column, const void *row)
{
    const struct event_row *event = row;
    if (!text_equal(column->key, "kind"))
        return STYLE_PLAIN;
    return event->device != NULL ? STYLE_HOT : STYLE_KEY;
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "go there"}, {ACTION_WHY, "why"},
                                        {ACTION_FILTER, "filter"},  {ACTION_MARK, "mark"},
                                        {ACTION_ZOOM, "zoom"},      {0}};
    (void)state;
    const struct event_row *chosen = fill(desk);
    desk->footer.hints = hints;
    desk_draw_strip(desk, &area, chosen != NULL ? chosen->device : NULL);
    if (chosen == NULL) {
        draw_paragraph(&area, STYLE_PLAIN,
                       "No findings, marks or probes so far; w says what holds "
                       "the present load back.");
        return 0;
    }
    const char *text = text_or(chosen->text, "");
    const int height = CLAMP(LONGEST_USUAL_TEXT / MAX(area.width, 1), 2, DETAIL_LINES_SHOWN) + 1;
    struct area details = cut_bottom(&area, area.height >= height + 3 ? height : 0);
    draw_rule(&details, "%s %s", timestamp_plain(chosen->start).text, text_or(chosen->kind, ""));
    draw_paragraph(&details, STYLE_PLAIN, text);
    return desk_draw_table(desk, area, cell_style);
}

/* To its last sample, whose graphs and verdict hold all of it. */
static void go_to(struct desk *desk, const struct event_row *event)
{
    const bool was_paused = desk->shown.paused;
    places_visit(&desk->places, view_named("disks"));
    if (event->device != NULL)
        device_list_choose(&desk->devices, event->device);
    if (shown_is_replay(&desk->shown)) {
        desk_ask(desk, REQUEST_GO_TO_EVENT, 0, timestamp_rfc3339(event->end).text);
    } else if (desk_go_to(desk, event->end.ns)) {
        desk->places.now.has_paused = !was_paused;
    } else {
        const int64_t age_ns = desk->shown.frame.time.ns - event->start.ns;
        desk->shown.choices->span = age_ns < 3600 * NS_PER_S ? SPAN_HOUR : SPAN_DAY;
        prompt_say(&desk->prompt, "Its samples are gone, so these are the %s's peaks.",
                   span_words[desk->shown.choices->span]);
    }
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    (void)state;
    const struct event_row *chosen = fill(desk);
    if (input.action != ACTION_ENTER || chosen == NULL)
        return desk_take_table(desk, input);
    go_to(desk, chosen);
    return true;
}

const struct view_screen screen_events = {.draw = draw, .take = take};
