/* The Disks view: the table, and under it the chosen device's panes or its details. */
#include "model/tables/latencies.h"
#include "ui/panes/cache_line.h"
#include "ui/panes/device_facts.h"
#include "ui/panes/graph.h"
#include "ui/panes/latency_panes.h"
#include "ui/panes/lead_panes.h"
#include "ui/screens/desk.h"
#include "util/text.h"
#include "why/inquiry.h"

enum { LEAST_PANES = 11, LEAST_LEADS = 4, MOST_LEADS_HEIGHT = 16, LEAST_LATENCIES = 6 };

struct disks {
    char asked[DEVICE_NAME_MAX]; /* whose details were looked up */
};

static bool is_detailed(const struct desk *desk)
{
    return desk->places.now.opened.kind == SUBJECT_DEVICE;
}

static void draw_panes(struct desk *desk, struct area area, const struct disk_row *row)
{
    const struct cursor *cursor = &desk_table(desk)->cursor;
    char name[DEVICE_NAME_MAX + 48];
    text_copy(name, sizeof name, row->device);
    if (cursor->count > (size_t)cursor->rows.height)
        text_append(name, sizeof name, " (%zu of %zu)", cursor->index + 1, cursor->count);
    if (area.height >= LEAST_GRAPH_HEIGHT + LEAST_LEADS)
        lead_panes_draw(&desk->shown,
                        cut_bottom(&area, CLAMP(area.height / 3, LEAST_LEADS, MOST_LEADS_HEIGHT)),
                        row);
    desk->footer.hides_graphs = graphs_draw(&desk->shown, area, row->device, name, device_graphs);
}

static uint64_t draw_overview(struct desk *desk, struct area area, const struct disk_row *row)
{
    static const struct hint hints[] = {{ACTION_ENTER, "details"},   {ACTION_WHY, "why"},
                                        {ACTION_ZOOM, "zoom"},       {ACTION_OTHER_GRAPHS, "more"},
                                        {ACTION_FILTER, "filter"},   {ACTION_PROBE, "probe"},
                                        {ACTION_TRACE, "trace"},     {ACTION_LOG, "log"},
                                        {ACTION_COLUMNS, "columns"}, {ACTION_UNITS, "units"},
                                        {ACTION_PANES, "panes"},     {ACTION_THEME, "theme"},
                                        {ACTION_SAVE, "save"},       {0}};
    const bool has_panes =
        !desk->shown.choices->no_panes && row != NULL && area.height > LEAST_PANES;
    const int most = MAX(area.height * 2 / 5, MIN(area.height - LEAST_PANES, area.height / 2));
    const uint64_t needs = device_list_draw(
        &desk->devices, &desk->shown,
        cut_top(&area, has_panes ? MIN(device_list_height(&desk->devices, &desk->shown), most)
                                 : area.height));
    if (has_panes)
        draw_panes(desk, area, row);
    desk->footer.hints = hints;
    return needs;
}

static uint64_t draw_details(struct desk *desk, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},
                                        {ACTION_BACK, "back"},
                                        {ACTION_NEXT_DEVICE, "next device"},
                                        {ACTION_WHY, "why"},
                                        {ACTION_PROBE, "probe"},
                                        {ACTION_TRACE, "trace"},
                                        {ACTION_ZOOM, "zoom"},
                                        {0}};
    const struct disk_row *row =
        shown_device(&desk->shown, desk->places.now.opened.name, &desk->devices.total);
    const bool is_traced = frame_table(&desk->shown.frame, &latency_schema)->state.collected;
    desk->footer.hints = hints;
    if (row == NULL) {
        draw_line(&area, STYLE_PLAIN, "There is no %s at this moment.",
                  desk->places.now.opened.name);
        return 0;
    }
    const uint64_t needs = device_list_draw_one(&desk->devices, &desk->shown, &area, row);
    device_facts_draw(&desk->shown, &area, row);
    const int below = area.height - LEAST_LEADS >= LEAST_LATENCIES
                          ? MAX(area.height * 3 / 5, LEAST_LATENCIES)
                          : 0;
    const struct area bottom = cut_bottom(&area, below);
    lead_list_draw(&desk->places.now, &desk->shown, area, "who uses it");
    if (is_traced && below > 0)
        latency_panes_draw(&desk->shown, bottom, row->device);
    else
        desk->footer.hides_graphs =
            graphs_draw(&desk->shown, bottom, row->device, row->device, device_graphs);
    return needs | inquiry_needs() | NEED_DRIVES;
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    (void)state;
    const struct disk_row *row = device_list_fill(&desk->devices, &desk->shown);
    cache_line_draw(&desk->shown, &area);
    return is_detailed(desk) ? draw_details(desk, area) : draw_overview(desk, area, row);
}

/* A move beyond the leads goes on to the next device. */
static bool take_in_details(struct desk *desk, struct input_event input)
{
    char *opened = desk->places.now.opened.name;
    if (lead_list_take(&desk->places, &desk->shown, input) || desk_take_selection(desk, input))
        return true;
    device_list_choose(&desk->devices, opened);
    if (input.action == ACTION_CLICK || !desk_take_devices(desk, input))
        return false;
    const struct disk_row *row = device_list_fill(&desk->devices, &desk->shown);
    if (row != NULL && !text_equal(row->device, opened)) {
        text_copy(opened, sizeof desk->places.now.opened.name, row->device);
        desk->places.now.lead = (struct cursor){0};
    }
    return true;
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    (void)state;
    if (is_detailed(desk))
        return take_in_details(desk, input);
    const struct disk_row *row = device_list_fill(&desk->devices, &desk->shown);
    if (input.action == ACTION_BACK && desk->places.trail_length == 0)
        desk_table(desk)->has_moved = false;
    if (input.action != ACTION_ENTER || row == NULL)
        return desk_take_devices(desk, input);
    places_open(&desk->places, SUBJECT_DEVICE, row->device, UNKNOWN);
    return true;
}

static bool asks(struct desk *desk, void *state)
{
    struct disks *disks = state;
    const bool has_details = is_detailed(desk) && !shown_is_replay(&desk->shown) &&
                             !text_equal(desk->places.now.opened.name, "total");
    const char *wanted = has_details ? desk->places.now.opened.name : "";
    if (strncmp(wanted, disks->asked, sizeof disks->asked - 1) == 0)
        return false;
    text_copy(disks->asked, sizeof disks->asked, wanted);
    return has_details && desk_ask(desk, REQUEST_DETAILS, 0, wanted);
}

const struct view_screen screen_disks = {sizeof(struct disks), draw, take, .asks = asks};
