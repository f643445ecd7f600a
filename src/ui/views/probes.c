/* The Probes view: the live table, and under it the menu of probes or the one that runs. */
#include "model/tables/events.h"
#include "ui/graph.h"
#include "ui/view.h"
#include "util/text.h"

enum { BAR_WIDTH = 9 };

struct probes {
    struct cursor menu, rows;
    bool shows_result, has_scrolled;
};

static bool is_running(const struct ui *ui)
{
    return ui->data->probe != NULL && !ui->data->probe->finished;
}

static void draw_menu(struct ui *ui, struct probes *probes, struct area area)
{
    const char *target = text_or(ui->probe_target, ".");
    const bool is_device =
        text_after(target, "/dev/") != NULL && text_after(target, "/dev/shm") == NULL;
    struct listing *listing = ui_listing(ui, &probe_about_schema, "name,summary");
    listing_add_array(listing, ui->data->probes, ui->data->probe_count, sizeof *ui->data->probes);
    const struct probe_about *chosen =
        cursor_follow(&probes->menu, listing, listing->columns.at[0]);
    draw_rule(&area, "Target: %s", target);
    struct area help = cut_bottom(&area, area.height > 6 ? 2 : 0);
    grid_draw(area, &(struct grid){.listing = listing, .cursor = &probes->menu});
    if (is_device && chosen->writes)
        draw_line(&help, STYLE_WARM, "%s writes, so it needs a directory and refuses a device.",
                  chosen->name);
    else
        draw_line(
            &help, STYLE_PLAIN,
            is_device
                ? "The device is opened read-only, and nothing is written."
                : "A directory gets an unnamed scratch file of up to 256 MB; a file is only read.");
    draw_line(&help, STYLE_BOLD, "Enter starts %s; e changes the target.", chosen->name);
}

static void draw_bar(struct area rest, const void *any, const void *result)
{
    const struct probe_row *row = any;
    cut_right(&rest, 1);
    if (row->skipped || !row->trusted)
        put_text(&rest, STYLE_WARM, row->skipped ? "skipped" : "untrue");
    else
        put_bar(cut_left(&rest, 40), STYLE_COOL, probe_result_bar(result, row));
}

static const char *outcome_of(const struct probe_result *result)
{
    if (result->failed)
        return result->cancelled ? "cancelled" : "failed";
    return result->trusted ? "done" : "not trusted";
}

static void closing_words(const struct probe_result *result, char *text, size_t size)
{
    const char *ending = result->failed ? result->error.text : result->verdict;
    text_copy(text, size, result->finished ? ending : result->plan);
    for (size_t i = 0; result->finished && i < result->warning_count; i++)
        if (strstr(text, result->warnings[i]) == NULL)
            text_append(text, size, " Warning: %s.", result->warnings[i]);
    for (size_t i = 0; result->finished && i < result->row_count; i++)
        if (result->rows[i].skipped && strstr(text, result->rows[i].note) == NULL)
            text_append(text, size, " Skipped: %s.", result->rows[i].note);
}

static void draw_result(struct ui *ui, struct probes *probes, struct area area)
{
    const struct probe_result *result = ui->data->probe;
    char words[2048];
    closing_words(result, words, sizeof words);
    if (result->finished)
        draw_rule(&area, "%s: %s; Esc goes back; on %s", result->probe, outcome_of(result),
                  result->target);
    else
        draw_rule(&area, "%s: %s; Esc cancels; on %s", result->probe, result->activity,
                  result->target);
    struct area closing =
        cut_bottom(&area, MIN(paragraph_height(words, area.width), area.height / 2));
    draw_paragraph(&closing, result->failed || !result->trusted ? STYLE_ALARM : STYLE_PLAIN, words);
    if (result->histogram.count > 0)
        histogram_draw(cut_bottom(&area, area.height - (int)result->row_count - 1),
                       &result->histogram);
    struct listing *listing = ui_listing(ui, &probe_row_schema, "step");
    listing->columns.count = 0;
    probe_result_listing(result, listing);
    if (!probes->has_scrolled)
        probes->rows.top = listing->count;
    if (listing->count > 0)
        grid_draw(area, &(struct grid){.listing = listing,
                                       .cursor = &probes->rows,
                                       .hides_choice = true,
                                       .suffix = draw_bar,
                                       .context = result,
                                       .suffix_width = BAR_WIDTH});
}

static void draw_logged(const struct ui *ui, struct area area)
{
    const struct timeline *timeline = ui->data->timeline;
    draw_rule(&area, "Probes in this file, up to now");
    for (size_t i = timeline->event_count; i-- > 0 && area.height > 0;)
        if (timeline->events[i].time.ns <= ui->frame.time.ns &&
            text_after(timeline->events[i].text, "probe: ") != NULL)
            draw_line(&area, STYLE_PLAIN, "%s %s", timestamp_clock(timeline->events[i].time).text,
                      timeline->events[i].text + 7);
}

static void notice_new_target(struct ui *ui, struct probes *probes)
{
    probes->shows_result &= !ui->target_is_new || is_running(ui);
    ui->target_is_new = false;
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    struct probes *probes = state;
    notice_new_target(ui, probes);
    device_list_fill(ui);
    const uint64_t needs = device_list_draw(
        ui, cut_top(&area, MIN((int)ui->devices.listing.count + 1, MAX(area.height / 5, 3))));
    if (ui_is_replay(ui))
        draw_logged(ui, area);
    else if (probes->shows_result && ui->data->probe != NULL)
        draw_result(ui, probes, area);
    else
        draw_menu(ui, probes, area);
    return needs;
}

static void accept_target(struct ui *ui, const char *text, struct request *request)
{
    (void)request;
    ui_offer_target(ui, text);
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    struct probes *probes = state;
    notice_new_target(ui, probes);
    if (ui_is_replay(ui))
        return cursor_move(&ui->devices.cursor, input) || device_list_take(ui, input);
    if (input.action == ACTION_BACK && is_running(ui))
        return request_set(request, REQUEST_CANCEL_PROBE, 0, "");
    if (input.action == ACTION_BACK && !probes->shows_result) {
        ui->view = 0;
    } else if (input.action == ACTION_ENTER && !probes->shows_result) {
        *probes = (struct probes){.menu = probes->menu, .shows_result = true};
        request_set(request, REQUEST_PROBE, (int)probes->menu.index,
                    text_or(ui->probe_target, "."));
    } else if (input.action == ACTION_ENTER || input.action == ACTION_BACK) {
        probes->shows_result = is_running(ui);
    } else if (input.action == ACTION_TARGET) {
        ui_ask(ui, "Directory, file or device", text_or(ui->probe_target, "."), accept_target);
    } else if (probes->shows_result && cursor_scroll(&probes->rows, input)) {
        probes->has_scrolled = true;
    } else {
        probes->menu.count = ui->data->probe_count;
        return (!probes->shows_result && cursor_move(&probes->menu, input)) ||
               device_list_take(ui, input);
    }
    return true;
}

static void add_columns(struct column_list *columns)
{
    columns_pick(columns, &disk_schema, "time,note");
}

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    (void)filter;
    const struct table *events = frame_table(frame, &event_schema);
    for (size_t i = 0; frame_total(frame) != NULL && i < events->count; i++)
        if (event_is(table_row(events, i), "probe")) {
            listing_add(listing, frame_total(frame), 0);
            return true;
        }
    return false;
}

const struct view view_probes = {"Probes",
                                 &disk_schema,
                                 .columns = "time,note",
                                 .columns_for_programs = add_columns,
                                 .list = list,
                                 .state_size = sizeof(struct probes),
                                 .draw = draw,
                                 .take = take};
