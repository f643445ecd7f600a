/* The Probes view: the live table, and under it the menu of probes or the result of one. */
#include "model/tables/events.h"
#include "ui/panes/probe_panes.h"
#include "util/text.h"

enum { FORM_HEIGHT = 3, LEAST_RESULT = 3 };

struct probes {
    struct probe_form form;
    struct cursor menu, rows;
    char aimed_at[DEVICE_NAME_MAX];
    bool has_begun, shows_result, has_scrolled;
};

static const struct probe_offer *running_offer(const struct ui *ui)
{
    for (size_t i = 0; i < ui->data->probe_count; i++) {
        const struct probe_offer *offer = &ui->data->probes[i];
        if (offer->latest != NULL && !offer->latest->finished)
            return offer;
    }
    return NULL;
}

static const struct probe_offer *chosen_offer(const struct ui *ui, struct probes *probes)
{
    for (size_t i = 0; !probes->has_begun && i < ui->data->probe_count; i++)
        if (ui->data->probes[i].is_default)
            probes->menu.index = i;
    probes->has_begun = true;
    probes->menu.count = ui->data->probe_count;
    return &ui->data->probes[probes->menu.index];
}

static void draw_target(const struct ui *ui, struct area *area, const struct probe_about *chosen)
{
    const char *target = text_or(ui->probe_target, ".");
    const bool is_device =
        text_after(target, "/dev/") != NULL && text_after(target, "/dev/shm") == NULL;
    draw_rule(area, "Target: %s", target);
    if (is_device && chosen->writes)
        draw_line(area, STYLE_WARM, "%s writes, so it needs a directory and refuses a device.",
                  chosen->name);
    else if (is_device)
        draw_line(area, STYLE_DIM, "The device is opened read-only, and nothing is written.");
    else
        draw_line(area, STYLE_DIM,
                  "A directory gets an unnamed scratch file; a file is only read.");
}

static void draw_menu(struct ui *ui, struct probes *probes, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "starts"},
                                        {ACTION_FORM, "settings"},
                                        {ACTION_TARGET, "target"},
                                        {ACTION_NEXT_DEVICE, "next device"},
                                        {ACTION_RESULT, "result"},
                                        {ACTION_BACK, "back"},
                                        {0}};
    const struct probe_offer *offer = chosen_offer(ui, probes);
    struct area head = cut_top(&area, area.height > 2 * FORM_HEIGHT ? FORM_HEIGHT : 1);
    struct listing *listing = ui_listing(ui, &probe_about_schema, "name,summary");
    listing_add_array(listing, ui->data->probes, ui->data->probe_count, sizeof *ui->data->probes);
    ui->hints = hints;
    draw_target(ui, &head, &offer->about);
    probe_form_draw(ui, &probes->form, offer, head);
    const int height = MIN((int)listing->count + 1, MAX(area.height - LEAST_RESULT, 4));
    grid_draw(cut_top(&area, height), &(struct grid){.listing = listing, .cursor = &probes->menu});
    if (offer->latest != NULL)
        probe_result_draw(ui, area, offer, NULL);
    else
        draw_rule(&area, "%s has not run yet; its result will stay here", offer->about.name);
}

static void draw_result(struct ui *ui, struct probes *probes, struct area area)
{
    static const struct hint while_running[] = {{ACTION_BACK, "cancels"}, {ACTION_WHY, "why"}, {0}};
    static const struct hint afterwards[] = {
        {ACTION_BACK, "goes back"}, {ACTION_DOWN, "scrolls"}, {0}};
    const struct probe_offer *offer = chosen_offer(ui, probes);
    ui->hints = offer->latest->finished ? afterwards : while_running;
    if (!probes->has_scrolled)
        probes->rows.top = offer->latest->row_count;
    probe_result_draw(ui, area, offer, &probes->rows);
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

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    struct probes *probes = state;
    device_list_fill(ui);
    const uint64_t needs =
        device_list_draw(ui, cut_top(&area, MIN(device_list_height(ui), MAX(area.height / 6, 3))));
    device_list_draw_strip(ui, &area, NULL);
    if (ui_is_replay(ui))
        draw_logged(ui, area);
    else if (probes->shows_result && chosen_offer(ui, probes)->latest != NULL)
        draw_result(ui, probes, area);
    else
        draw_menu(ui, probes, area);
    return needs;
}

static void accept_target(struct ui *ui, const char *text, struct request *request)
{
    (void)request;
    struct probes *probes = ui->states[ui->place.view];
    probes->shows_result = running_offer(ui) != NULL;
    ui_offer_target(ui, text);
}

static bool take_in_result(struct ui *ui, struct probes *probes, struct input_event input,
                           struct request *request)
{
    if (input.action == ACTION_BACK && running_offer(ui) != NULL)
        return request_set(request, REQUEST_CANCEL_PROBE, 0, "");
    if (input.action == ACTION_ENTER || input.action == ACTION_BACK ||
        input.action == ACTION_RESULT)
        probes->shows_result = running_offer(ui) != NULL;
    else if (cursor_scroll(&probes->rows, input))
        probes->has_scrolled = true;
    else
        return false;
    return true;
}

static bool take_in_menu(struct ui *ui, struct probes *probes, struct input_event input,
                         struct request *request)
{
    const struct probe_offer *offer = chosen_offer(ui, probes);
    probes->has_scrolled = false;
    switch (input.action) {
    case ACTION_ENTER:
        probes->shows_result = true;
        request->probe = probes->form.choices;
        return request_set(request, REQUEST_PROBE, (int)probes->menu.index,
                           text_or(ui->probe_target, "."));
    case ACTION_RESULT:
        probes->shows_result = true;
        return true;
    case ACTION_FORM:
        probe_form_edit(ui, &probes->form, offer);
        return true;
    case ACTION_BACK:
        if (!places_go_back(ui))
            places_show_view(ui, view_named("disks"));
        return true;
    default:
        return cursor_move(&probes->menu, input);
    }
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    struct probes *probes = state;
    if (ui_is_replay(ui))
        return device_list_take_all(ui, input);
    if (input.action == ACTION_TARGET) {
        prompt_ask(ui, "Directory, file or device", text_or(ui->probe_target, "."), accept_target);
        return true;
    }
    probes->shows_result &= chosen_offer(ui, probes)->latest != NULL;
    if (probes->shows_result ? take_in_result(ui, probes, input, request)
                             : take_in_menu(ui, probes, input, request))
        return true;
    return device_list_take_all(ui, input);
}

/* The choice of device stays still here, since the target follows it. `total` cannot be probed. */
static const char *hold_device(struct ui *ui)
{
    const struct disk_row *row = device_list_fill(ui);
    if (row != NULL && row->type == TYPE_TOTAL)
        row = ui->devices.entries[0].row;
    if (row == NULL || row->type == TYPE_TOTAL)
        return "";
    ui_choose_device(ui, row->device);
    return row->device;
}

static bool asks(struct ui *ui, void *state, struct request *request)
{
    struct probes *probes = state;
    if (ui_is_replay(ui) || running_offer(ui) != NULL)
        return false;
    const char *device = hold_device(ui);
    if (ui->probe_target[0] != '\0' && text_equal(device, probes->aimed_at))
        return false;
    text_copy(probes->aimed_at, sizeof probes->aimed_at, device);
    probes->shows_result = false;
    return request_set(request, REQUEST_FIND_TARGET, 0, device);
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
                                 .take = take,
                                 .asks = asks};
