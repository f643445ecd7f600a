/* What stands around every view: the tabs, the cache line, the timeline and the last lines. */
#include "model/tables/events.h"
#include "ui/graph.h"
#include "ui/view.h"
#include "util/text.h"

/* A finding stays on the screen this long after it has ended. */
#define FINDING_GRACE_S 10.0
enum { MOST_FOOTER_LINES = 3 };

static void status_text(const struct ui *ui, char *text, size_t size)
{
    const struct ui_data *data = ui->data;
    const struct device_list *list = &ui->devices;
    const char *slash = data->log_path != NULL ? strrchr(data->log_path, '/') : NULL;
    const struct disk_row *total = frame_total(&ui->frame);
    if (data->has_several_hosts && total != NULL && total->host != NULL)
        text_append(text, size, "  %.*s", (int)MIN(strcspn(total->host, "."), 20), total->host);
    if (ui_is_replay(ui) && disk_count(&ui->frame) > 0)
        text_append(text, size, "  %s", timestamp_plain(ui->frame.time).text);
    if (ui_is_replay(ui))
        text_append(text, size, "  %s x%g", data->playing ? "play" : "paused", data->speed);
    else if (ui->paused)
        text_append(text, size, "  paused at %s", timestamp_clock(ui->frame.time).text);
    else
        text_append(text, size, "  dT %.3fs",
                    fabs(ui->frame.interval_s / data->interval_s - 1) < 0.4 ? ui->frame.interval_s
                                                                            : data->interval_s);
    if (data->latency_totals != NULL)
        text_append(text, size, "  trace");
    if (data->records)
        text_append(text, size, "  rec");
    if (data->log_path != NULL)
        text_append(text, size, "  log %s", slash != NULL ? slash + 1 : data->log_path);
    if (list->selection.filter_text != NULL)
        text_append(text, size, "  filter %s", list->selection.filter_text);
    if (list->selection.active_only || list->selection.physical_only)
        text_append(text, size, "  -%s%s", list->selection.active_only ? "a" : "",
                    list->selection.physical_only ? "p" : "");
}

static int tabs_width(void)
{
    int width = (int)strlen("[]");
    for (size_t i = 0; i < view_count; i++)
        width += (int)strlen(" 1 ") + shown_width(views[i]->title);
    return width;
}

void status_draw_header(struct ui *ui, struct area *area)
{
    char status[256] = "";
    struct area line = cut_top(area, 1);
    status_text(ui, status, sizeof status);
    /* At 80 columns the titles fit only without margins. */
    const int spare = line.width - (int)strlen("dmon") - tabs_width() - shown_width(status + 1);
    const bool has_titles = spare >= 0;
    const bool has_margins = !has_titles || spare >= (int)view_count + 3;
    put_text(&line, STYLE_BOLD, has_margins ? " dmon" : "dmon");
    for (size_t i = 0; i < view_count; i++) {
        put_spaces(&line, STYLE_PLAIN, has_margins && i != ui->view && i != ui->view + 1 ? 2 : 1);
        ui->tabs[i] = line;
        if (i == ui->view)
            put_format(&line, STYLE_CHOSEN, "[%zu %s]", i + 1, views[i]->title);
        else if (has_titles)
            put_format(&line, STYLE_PLAIN, "%zu %s", i + 1, views[i]->title);
        else
            put_format(&line, STYLE_PLAIN, "%zu", i + 1);
        ui->tabs[i].width -= line.width;
    }
    put_spaces(&line, STYLE_PLAIN, line.width - shown_width(status + 1) - has_margins);
    put_text(&line, STYLE_PLAIN, status + 1);
}

static struct phrase size_or_dash(double kib)
{
    return known(kib) ? say_size(kib * 1024) : (struct phrase){"-"};
}

/* A figure that is cut short would be a wrong one, so a part comes whole or not at all. */
static void put_part(struct area *line, enum style style, const char *name, const char *figure,
                     const char *unit)
{
    if (shown_width(name) + shown_width(figure) + shown_width(unit) <= line->width)
        put_format(line, style, "%s%s%s", name, figure, text_equal(figure, "-") ? "" : unit);
}

void status_draw_cache_line(const struct ui *ui, struct area *area)
{
    const struct disk_row *total = frame_total(&ui->frame);
    struct area line = cut_top(area, area->height > 4);
    if (total == NULL)
        return;
    const struct host_figures *memory = &total->machine;
    const double drain_s = column_number(schema_find(&disk_schema, "drain_s"), total);
    const double waiting_pct = total->machine.pressure_some_pct;
    const enum style dirty = memory->dirty_kib + memory->writeback_kib >= row_throttle_kib(total)
                                 ? STYLE_HOT
                                 : STYLE_PLAIN;
    put_part(&line, STYLE_PLAIN, " cache ", size_or_dash(memory->cached_kib).text, "");
    put_part(&line, dirty, "  dirty ", size_or_dash(memory->dirty_kib).text, "");
    put_part(&line, dirty, " of ", size_or_dash(memory->dirty_limit_kib).text, "");
    if (!known(total->interval_s) && !ui_is_replay(ui)) {
        put_text(&line, STYLE_BOLD, "  rates come with the first sample");
        return;
    }
    if (drain_s >= 1 && memory->dirty_kib >= 1024 && total->machine.written_kib_s >= 256)
        put_part(&line, STYLE_PLAIN, ", ", say_seconds(rounded(drain_s)).text, " to write");
    put_part(&line, STYLE_PLAIN, "  refault ", size_or_dash(total->machine.refault_kib_s).text,
             "/s");
    put_part(&line, waiting_pct >= 50 ? STYLE_HOT : STYLE_PLAIN, "  I/O wait ",
             known(waiting_pct) ? say_number(rounded(waiting_pct)).text : "-", "%");
}

static void put_at_time(const struct ui *ui, struct area line, struct timestamp time,
                        enum style style, const char *mark)
{
    const struct timeline *timeline = ui->data->timeline;
    const double share = or_zero(ratio(seconds_of(time.ns - timeline->first.ns),
                                       seconds_of(timeline->last.ns - timeline->first.ns)));
    cut_left(&line, (int)min_known(share * line.width, line.width - 1));
    put_text(&line, style, mark);
}

static void draw_activity(const struct ui *ui, struct area line)
{
    const struct timeline *timeline = ui->data->timeline;
    const int64_t cell_ns = (timeline->last.ns - timeline->first.ns) / MAX(line.width, 1);
    double values[TIMELINE_SLOTS];
    const size_t count = (size_t)MIN(line.width, TIMELINE_SLOTS);
    for (size_t i = 0; i < count; i++) {
        const int64_t from_ns = timeline->first.ns + (int64_t)i * cell_ns;
        values[i] = UNKNOWN;
        for (size_t slot = timeline_slot_of(timeline, from_ns);
             slot <= timeline_slot_of(timeline, from_ns + cell_ns); slot++)
            values[i] = max_known(values[i], ui->data->activity->peaks[slot]);
    }
    plot_draw(line, values, count, 100, STYLE_COOL);
}

static struct phrase month_and_day(struct timestamp time)
{
    struct phrase date = {""};
    text_format(date.text, sizeof date.text, "%.5s", timestamp_plain(time).text + strlen("YYYY-"));
    return date;
}

/* The busiest device's %busy over the whole file, and under it the findings, the notes and the
 * place. */
static void draw_timeline(struct ui *ui, struct scope *scope, struct area area)
{
    const struct ui_data *data = ui->data;
    const struct timeline *timeline = data->timeline;
    struct area start = cut_left(&area, 10);
    struct area end = cut_right(&area, 10);
    const bool spans_days =
        !text_equal(month_and_day(timeline->first).text, month_and_day(timeline->last).text);
    ui->timeline_area = area;
    draw_line(&start, STYLE_PLAIN, "%s", timestamp_clock(timeline->first).text);
    draw_line(&end, STYLE_PLAIN, "%s", timestamp_clock(timeline->last).text);
    if (spans_days)
        draw_line(&start, STYLE_PLAIN, "%s", month_and_day(timeline->first).text);
    if (data->indexed_share < 1)
        draw_line(&end, STYLE_WARM, "read %.0f%%", 100 * data->indexed_share);
    else if (spans_days)
        draw_line(&end, STYLE_PLAIN, "%s", month_and_day(timeline->last).text);
    draw_activity(ui, cut_top(&area, 1));
    for (size_t i = 0; i < timeline->event_count; i++)
        put_at_time(ui, area, timeline->events[i].time, STYLE_CALM,
                    (char[]){timeline->events[i].text[0], '\0'});
    for (size_t i = 0; i < data->findings->count; i++)
        if (scope_has(scope, data->findings->all[i].device))
            put_at_time(ui, area, data->findings->all[i].start, STYLE_ALARM, "!");
    put_at_time(ui, area, ui->frame.time, STYLE_CHOSEN, "^");
}

static void draw_notice(struct area *area, enum style style, const char *prefix, const char *text)
{
    char line[1200];
    text_format(line, sizeof line, "%s%s", prefix, text);
    struct area lines = cut_bottom(area, MIN(paragraph_height(line, area->width),
                                             CLAMP(area->height / 5, 1, MOST_FOOTER_LINES)));
    draw_paragraph(&lines, style, line);
}

static void draw_prompt(const struct prompt *prompt, struct area line)
{
    put_format(&line, STYLE_BOLD, " %s%s%s%s: ", prompt->question,
               prompt->fallback[0] != '\0' ? " [" : "", prompt->fallback,
               prompt->fallback[0] != '\0' ? "]" : "");
    const char *text = prompt->text;
    put_text(&line, STYLE_PLAIN,
             text + CLAMP((int)strlen(text) - line.width + 2, 0, (int)strlen(text)));
    put_spaces(&line, STYLE_CHOSEN, 1);
}

static void draw_events(const struct ui *ui, struct area *area)
{
    const struct table *events = frame_table(&ui->frame, &event_schema);
    char text[1200] = "";
    for (size_t i = 0; i < events->count; i++) {
        const struct event_row *event = table_row(events, i);
        text_append(text, sizeof text, "%s%s%s%s", i > 0 ? "; " : "", text_or(event->kind, ""),
                    event->kind != NULL ? ": " : "", text_or(event->text, ""));
    }
    if (events->count > 0)
        draw_notice(area, STYLE_CALM, "", text);
}

static void draw_footer(struct ui *ui, struct scope *scope, struct area *area)
{
    const struct ui_data *data = ui->data;
    const struct finding *finding =
        findings_at(data->findings, scope, ui_is_replay(ui) ? 0 : FINDING_GRACE_S);
    if (ui->prompt.question != NULL)
        draw_prompt(&ui->prompt, cut_bottom(area, 1));
    else if (ui->message[0] != '\0')
        draw_notice(area, STYLE_BOLD, "", ui->message);
    else if (area->height > 5)
        keys_draw_hints(cut_bottom(area, 1), ui_is_replay(ui));
    if (ui->helping)
        return;
    if (ui_is_replay(ui) && area->height > 10)
        draw_timeline(ui, scope, cut_bottom(area, 2));
    if (finding != NULL && area->height > 3 && !ui->explaining)
        draw_notice(area, finding->end.ns >= ui->frame.time.ns ? STYLE_ALARM : STYLE_PLAIN, "! ",
                    finding->text);
    if (data->trouble[0] != '\0' && area->height > 3)
        draw_notice(area, STYLE_ALARM, "! ", data->trouble);
    if (ui_shows_past(ui) && area->height > 5)
        draw_events(ui, area);
}

void status_draw_footer(struct ui *ui, struct area *area)
{
    struct scope scope = {.selection = &ui->devices.selection, .frame = &ui->frame};
    draw_footer(ui, &scope, area);
    scope_free(&scope);
}
