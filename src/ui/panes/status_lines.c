/* What stands around every view: the tabs, the cache line and the last lines. */
#include "model/tables/events.h"
#include "ui/view.h"
#include "util/text.h"

enum { MOST_FOOTER_LINES = 3, HOST_AND_CLOCK_WIDTH = 46 };

static void status_text(const struct ui *ui, char *text, size_t size)
{
    const struct ui_data *data = ui->data;
    const struct selection *selection = &ui->choices->selection;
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
    if (selection->filter_text != NULL)
        text_append(text, size, "  filter %s", selection->filter_text);
    if (selection->active_only || selection->physical_only)
        text_append(text, size, "  -%s%s", selection->active_only ? "a" : "",
                    selection->physical_only ? "p" : "");
}

static int tabs_width(void)
{
    int width = (int)strlen("[]");
    for (size_t i = 0; i < view_count; i++)
        width += (int)strlen(" 1 ") + shown_width(views[i]->title);
    return width;
}

/* Live, where there is room for them. */
static void add_host_and_clock(const struct ui *ui, char *text, size_t size)
{
    const struct disk_row *total = frame_total(&ui->frame);
    if (total != NULL && total->host != NULL)
        text_append(text, size, "  %.*s", (int)MIN(strcspn(total->host, "."), 20), total->host);
    if (!ui->paused)
        text_append(text, size, "  %s", timestamp_clock(ui->frame.time).text);
}

void status_draw_header(struct ui *ui, struct area *area)
{
    char status[256] = "";
    struct area line = cut_top(area, 1);
    status_text(ui, status, sizeof status);
    if (!ui_is_replay(ui) &&
        line.width - tabs_width() - shown_width(status) >= HOST_AND_CLOCK_WIDTH)
        add_host_and_clock(ui, status, sizeof status);
    /* At 80 columns the titles fit only without margins. */
    const int spare = line.width - (int)strlen("dmon") - tabs_width() - shown_width(status + 1);
    const bool has_titles = spare >= 0;
    const bool has_margins = !has_titles || spare >= (int)view_count + 3;
    put_text(&line, STYLE_BOLD, has_margins ? " dmon" : "dmon");
    for (size_t i = 0; i < view_count; i++) {
        put_spaces(&line, STYLE_PLAIN,
                   has_margins && i != ui->place.view && i != ui->place.view + 1 ? 2 : 1);
        ui->tabs[i] = line;
        if (i == ui->place.view)
            put_format(&line, STYLE_CHOSEN, "[%zu %s]", i + 1, views[i]->title);
        else
            put_format(&line, STYLE_KEY, "%zu", i + 1);
        if (i != ui->place.view && has_titles)
            put_format(&line, STYLE_DIM, " %s", views[i]->title);
        ui->tabs[i].width -= line.width;
    }
    put_spaces(&line, STYLE_PLAIN, line.width - shown_width(status + 1) - has_margins);
    put_text(&line, STYLE_PLAIN, status + 1);
}

static struct phrase size_or_dash(double kib)
{
    return known(kib) ? say_size(kib * 1024) : (struct phrase){"-"};
}

static struct phrase percent_or_dash(double percent)
{
    return known(percent) ? say_number(rounded(percent)) : (struct phrase){"-"};
}

static void put_part(struct area *line, enum style style, const char *name, const char *figure,
                     const char *unit)
{
    char text[96];
    const bool is_nothing = text_equal(figure, "-") || text_equal(figure, "0");
    text_format(text, sizeof text, "%s%s", figure, text_equal(figure, "-") ? "" : unit);
    put_figure(line, name, is_nothing ? STYLE_DIM : style, text);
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
    if (frame_is_traced(&ui->frame) && line.width >= 100)
        put_part(&line, STYLE_PLAIN, "  hit ", percent_or_dash(total->hit_pct).text, "%");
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
             percent_or_dash(waiting_pct).text, "%");
}

struct footer status_cut_footer(const struct ui *ui, struct area *area)
{
    const bool asks = ui->prompt.question != NULL;
    struct footer footer = {.keys = cut_bottom(area, area->height > 5 || asks)};
    if (ui->over == OVER_HELP)
        return footer;
    footer.timeline = cut_bottom(area, ui_is_replay(ui) && area->height > 10 ? 2 : 0);
    footer.verdict = cut_bottom(area, area->height > 4 && ui->over != OVER_WHY);
    if (ui->data->trouble[0] != '\0' && area->height > 3)
        footer.trouble = cut_bottom(area, MIN(paragraph_height(ui->data->trouble, area->width - 2),
                                              CLAMP(area->height / 5, 1, MOST_FOOTER_LINES)));
    return footer;
}

/* Over whatever is there, so that no pane moves. It ends above line `end`. */
static void draw_notice(const struct ui *ui, int end, enum style style, const char *text)
{
    struct area above = {0, 0, end, ui->screen.width};
    struct area lines = cut_bottom(&above, MIN(paragraph_height(text, above.width),
                                               CLAMP(above.height / 5, 1, MOST_FOOTER_LINES)));
    area_clear(lines);
    draw_paragraph(&lines, style, text);
}

static void draw_notes(const struct ui *ui, int end)
{
    const struct table *events = frame_table(&ui->frame, &event_schema);
    char text[1200] = "";
    for (size_t i = 0; i < events->count; i++) {
        const struct event_row *event = table_row(events, i);
        text_append(text, sizeof text, "%s%s%s%s", i > 0 ? "; " : "", text_or(event->kind, ""),
                    event->kind != NULL ? ": " : "", text_or(event->text, ""));
    }
    draw_notice(ui, end, STYLE_KEY, text);
}

static void put_hint(struct area *line, const struct ui *ui, struct hint hint)
{
    const struct phrase key = keys_name(hint.action);
    if (hint.action == ACTION_TRACE && ui->data->latency_totals != NULL)
        hint.label = "untrace";
    if (!keys_applies(hint.action, ui_is_replay(ui)) ||
        shown_width(key.text) + shown_width(hint.label) + 3 > line->width)
        return;
    put_format(line, STYLE_KEY, " %s", key.text);
    put_format(line, STYLE_DIM, " %s ", hint.label);
}

static void draw_hints(const struct ui *ui, struct area line)
{
    const struct hint of_replay[] = {{ACTION_PAUSE, ui->data->playing ? "pause" : "play"},
                                     {ACTION_NEXT_EVENT, "next"},
                                     {ACTION_GO_TO, "go to"}};
    const int quit_width = cut_right(&line, (int)strlen(" q quit ")).width;
    put_hint(&line, ui, (struct hint){ACTION_HELP, "help"});
    if (ui->paused && ui->over == OVER_NOTHING)
        put_hint(&line, ui, (struct hint){ACTION_PAUSE, "go on"});
    for (size_t i = 0; ui_is_replay(ui) && ui->over == OVER_NOTHING && i < COUNT_OF(of_replay); i++)
        put_hint(&line, ui, of_replay[i]);
    for (const struct hint *hint = ui->hints; hint != NULL && hint->label != NULL; hint++)
        if (hint->action != ACTION_OTHER_GRAPHS || ui->hides_graphs)
            put_hint(&line, ui, *hint);
    line.width += quit_width;
    put_hint(&line, ui, (struct hint){ACTION_QUIT, "quit"});
}

void status_draw_footer(struct ui *ui, struct footer footer)
{
    char trouble[sizeof ui->data->trouble + 2];
    const bool asks = ui->prompt.question != NULL;
    ui->timeline_area = (struct area){0};
    if (footer.timeline.height > 0)
        replay_timeline_draw(ui, footer.timeline);
    if (footer.verdict.height > 0)
        verdict_line_draw(ui, footer.verdict);
    text_format(trouble, sizeof trouble, "! %s", ui->data->trouble);
    if (footer.trouble.height > 0)
        draw_paragraph(&footer.trouble, STYLE_ALARM, trouble);
    if (ui_shows_past(ui) && footer.verdict.y > 5)
        draw_notes(ui, footer.verdict.y);
    if (asks)
        prompt_draw(&ui->prompt, footer.keys);
    else
        draw_hints(ui, footer.keys);
    if (ui->screen.height > 2)
        draw_notice(ui, ui->screen.height - asks, STYLE_BOLD, ui->message);
}
