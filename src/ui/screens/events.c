/* The Events view: findings, marks, probes and losses. */
#include <stdlib.h>

#include "model/tables/events.h"
#include "ui/view.h"
#include "util/text.h"

#define COLUMNS "start,end,kind,device,text"
enum { DETAIL_LINES_SHOWN = 8, LONGEST_USUAL_TEXT = 600 };

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *events = frame_table(frame, &event_schema);
    listing_add_array(listing, events->rows, events->count, sizeof(struct event_row));
    listing_sort(listing, filter->arrangement.ordering);
    return listing->count > 0;
}

static void add_findings(const struct ui *ui, struct frame *all)
{
    const struct findings *findings = ui->data->findings;
    struct scope scope = {.selection = &ui->choices->selection, .frame = &ui->frame};
    for (size_t i = 0; i < findings->count; i++)
        if (scope_has(&scope, findings->all[i].device))
            finding_add_as_event(all, &findings->all[i]);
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
static const struct event_row *fill(struct ui *ui)
{
    struct frame *all = &ui->events;
    frame_reset(all);
    add_findings(ui, all);
    add_notes(ui->data->notes, all);
    struct table *events = frame_open_table(all, &event_schema);
    if (events->count > 1)
        qsort(events->rows, events->count, sizeof(struct event_row), later_first);
    ui_pane(ui)->cursor.key[0] = '\0'; /* a finding's text and end change while it lasts */
    return table_pane_fill_from(ui, all, COLUMNS, "start");
}

static enum style cell_style(const struct column *column, const void *row)
{
    const struct event_row *event = row;
    if (!text_equal(column->key, "kind"))
        return STYLE_PLAIN;
    return event->device != NULL ? STYLE_HOT : STYLE_KEY;
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "go there"}, {ACTION_WHY, "why"},
                                        {ACTION_FILTER, "filter"},  {ACTION_MARK, "mark"},
                                        {ACTION_ZOOM, "zoom"},      {0}};
    (void)state;
    const struct event_row *chosen = fill(ui);
    ui->hints = hints;
    device_list_draw_strip(ui, &area, chosen != NULL ? chosen->device : NULL);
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
    return table_pane_draw(ui, area, cell_style);
}

/* To its last sample, whose graphs and verdict hold all of it. */
static void go_to(struct ui *ui, const struct event_row *event, struct request *request)
{
    const bool was_paused = ui->paused;
    places_visit(ui, view_named("disks"));
    if (event->device != NULL)
        ui_choose_device(ui, event->device);
    if (ui_is_replay(ui)) {
        request_set(request, REQUEST_GO_TO_EVENT, 0, timestamp_rfc3339(event->end).text);
    } else if (moment_pause_at(ui, event->end.ns)) {
        ui->place.has_paused = !was_paused;
    } else {
        const int64_t age_ns = ui->frame.time.ns - event->start.ns;
        ui->choices->span = age_ns < 3600 * NS_PER_S ? SPAN_HOUR : SPAN_DAY;
        ui_say(ui, "Its samples are gone, so these are the %s's peaks; --record keeps all.",
               span_words[ui->choices->span]);
    }
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)state;
    const struct event_row *chosen = fill(ui);
    if (input.action != ACTION_ENTER || chosen == NULL)
        return table_pane_take(ui, input);
    go_to(ui, chosen, request);
    return true;
}

const struct view view_events = {"Events",     &event_schema, .columns = COLUMNS,
                                 .list = list, .draw = draw,  .take = take};
