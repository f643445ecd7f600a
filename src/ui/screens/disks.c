/* The Disks view: the table, and under it the chosen device's panes or its details. */
#include "model/tables/latencies.h"
#include "ui/panes/graph.h"
#include "ui/view.h"
#include "util/text.h"

enum { LEAST_PANES = 11, LEAST_LEADS = 4, MOST_LEADS_HEIGHT = 16, LEAST_LATENCIES = 6 };

struct disks {
    char asked[DEVICE_NAME_MAX]; /* whose details were looked up */
};

static bool is_detailed(const struct ui *ui)
{
    return ui->place.opened.kind == SUBJECT_DEVICE;
}

static void draw_panes(struct ui *ui, struct area area, const struct disk_row *row)
{
    const struct cursor *cursor = &ui_pane(ui)->cursor;
    char name[DEVICE_NAME_MAX + 48];
    text_copy(name, sizeof name, row->device);
    if (cursor->count > (size_t)cursor->rows.height)
        text_append(name, sizeof name, " (%zu of %zu)", cursor->index + 1, cursor->count);
    if (area.height >= LEAST_GRAPH_HEIGHT + LEAST_LEADS)
        lead_panes_draw(
            ui, cut_bottom(&area, CLAMP(area.height / 3, LEAST_LEADS, MOST_LEADS_HEIGHT)), row);
    graphs_draw(ui, area, row->device, name, device_graphs);
}

static uint64_t draw_overview(struct ui *ui, struct area area, const struct disk_row *row)
{
    static const struct hint hints[] = {{ACTION_ENTER, "details"},   {ACTION_WHY, "why"},
                                        {ACTION_ZOOM, "zoom"},       {ACTION_OTHER_GRAPHS, "more"},
                                        {ACTION_FILTER, "filter"},   {ACTION_PROBE, "probe"},
                                        {ACTION_TRACE, "trace"},     {ACTION_LOG, "log"},
                                        {ACTION_COLUMNS, "columns"}, {ACTION_UNITS, "units"},
                                        {ACTION_PANES, "panes"},     {ACTION_THEME, "theme"},
                                        {ACTION_SAVE, "save"},       {0}};
    const bool has_panes = !ui->choices->no_panes && row != NULL && area.height > LEAST_PANES;
    const int most = MAX(area.height * 2 / 5, MIN(area.height - LEAST_PANES, area.height / 2));
    const uint64_t needs = device_list_draw(
        ui, cut_top(&area, has_panes ? MIN(device_list_height(ui), most) : area.height));
    if (has_panes)
        draw_panes(ui, area, row);
    ui->hints = hints;
    return needs;
}

static uint64_t draw_details(struct ui *ui, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},
                                        {ACTION_BACK, "back"},
                                        {ACTION_NEXT_DEVICE, "next device"},
                                        {ACTION_WHY, "why"},
                                        {ACTION_PROBE, "probe"},
                                        {ACTION_TRACE, "trace"},
                                        {ACTION_ZOOM, "zoom"},
                                        {0}};
    const struct disk_row *row = frame_find(&ui->frame, ui->place.opened.name);
    const bool is_traced = frame_table(&ui->frame, &latency_schema)->state.collected;
    ui->hints = hints;
    if (row == NULL) {
        draw_line(&area, STYLE_PLAIN, "There is no %s at this moment.", ui->place.opened.name);
        return 0;
    }
    const uint64_t needs = device_list_draw_one(ui, &area, row);
    device_facts_draw(ui, &area, row);
    const int below = area.height - LEAST_LEADS >= LEAST_LATENCIES
                          ? MAX(area.height * 3 / 5, LEAST_LATENCIES)
                          : 0;
    const struct area bottom = cut_bottom(&area, below);
    lead_list_draw(ui, area, "who uses it");
    if (is_traced && below > 0)
        latency_panes_draw(ui, bottom, row->device);
    else
        graphs_draw(ui, bottom, row->device, row->device, device_graphs);
    return needs | inquiry_needs() | NEED_DRIVES;
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    (void)state;
    const struct disk_row *row = device_list_fill(ui);
    status_draw_cache_line(ui, &area);
    return is_detailed(ui) ? draw_details(ui, area) : draw_overview(ui, area, row);
}

/* A move beyond the leads goes on to the next device. */
static bool take_in_details(struct ui *ui, struct input_event input)
{
    char *opened = ui->place.opened.name;
    if (lead_list_take(ui, input) || device_list_take(ui, input))
        return true;
    ui_choose_device(ui, opened);
    if (input.action == ACTION_CLICK || !device_list_take_all(ui, input))
        return false;
    const struct disk_row *row = device_list_fill(ui);
    if (row != NULL && !text_equal(row->device, opened)) {
        text_copy(opened, sizeof ui->place.opened.name, row->device);
        ui->place.lead = (struct cursor){0};
    }
    return true;
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)state, (void)request;
    if (is_detailed(ui))
        return take_in_details(ui, input);
    const struct disk_row *row = device_list_fill(ui);
    if (input.action == ACTION_BACK && ui->trail_length == 0)
        ui_pane(ui)->has_moved = false;
    if (input.action != ACTION_ENTER || row == NULL)
        return device_list_take_all(ui, input);
    places_open(ui, SUBJECT_DEVICE, row->device, UNKNOWN);
    return true;
}

static bool asks(struct ui *ui, void *state, struct request *request)
{
    struct disks *disks = state;
    const bool has_details =
        is_detailed(ui) && !ui_is_replay(ui) && !text_equal(ui->place.opened.name, "total");
    const char *wanted = has_details ? ui->place.opened.name : "";
    if (strncmp(wanted, disks->asked, sizeof disks->asked - 1) == 0)
        return false;
    text_copy(disks->asked, sizeof disks->asked, wanted);
    return has_details && request_set(request, REQUEST_DETAILS, 0, wanted);
}

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    selection_fill(filter->selection, filter->arrangement, frame, listing);
    return true;
}

const struct view view_disks = {
    "Disks",      &disk_schema, .list = list, .state_size = sizeof(struct disks),
    .draw = draw, .take = take, .asks = asks};
