/* The Probes view: the live table, and under it the menu of probes or the result of one. */
#include "ui/panes/probe_form.h"
#include "ui/panes/probe_result_pane.h"
#include "ui/screens/desk.h"
#include "util/text.h"

enum { FORM_HEIGHT = 3, LEAST_RESULT = 3 };

struct probes {
    struct probe_form form;
    struct cursor menu, rows;
    char aimed_at[DEVICE_NAME_MAX];
    bool has_begun, shows_result, has_scrolled;
};

static const struct probe_offer *running_offer(const struct desk *desk)
{
    for (size_t i = 0; i < desk->shown.data->probe_count; i++) {
        const struct probe_offer *offer = &desk->shown.data->probes[i];
        if (offer->latest != NULL && !offer->latest->finished)
            return offer;
    }
    return NULL;
}

static const struct probe_offer *chosen_offer(const struct desk *desk, struct probes *probes)
{
    for (size_t i = 0; !probes->has_begun && i < desk->shown.data->probe_count; i++)
        if (desk->shown.data->probes[i].is_default)
            probes->menu.index = i;
    probes->has_begun = true;
    probes->menu.count = desk->shown.data->probe_count;
    return &desk->shown.data->probes[probes->menu.index];
}

static void draw_target(const struct desk *desk, struct area *area,
                        const struct probe_about *chosen)
{
    const char *target = text_or(desk->probe_target, ".");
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

static void draw_menu(struct desk *desk, struct probes *probes, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "starts"},
                                        {ACTION_FORM, "settings"},
                                        {ACTION_TARGET, "target"},
                                        {ACTION_NEXT_DEVICE, "next device"},
                                        {ACTION_RESULT, "result"},
                                        {ACTION_BACK, "back"},
                                        {0}};
    const struct probe_offer *offer = chosen_offer(desk, probes);
    struct area head = cut_top(&area, area.height > 2 * FORM_HEIGHT ? FORM_HEIGHT : 1);
    struct listing *listing = desk_listing(desk, &probe_about_schema, "name,summary");
    listing_add_array(listing, desk->shown.data->probes, desk->shown.data->probe_count,
                      sizeof *desk->shown.data->probes);
    desk->footer.hints = hints;
    draw_target(desk, &head, &offer->about);
    probe_form_draw(&probes->form, offer, head);
    const int height = MIN((int)listing->count + 1, MAX(area.height - LEAST_RESULT, 4));
    grid_draw(cut_top(&area, height), &(struct grid){.listing = listing, .cursor = &probes->menu});
    if (offer->latest != NULL)
        probe_result_draw(&desk->shown, area, offer, NULL);
    else
        draw_rule(&area, "%s has not run yet; its result will stay here", offer->about.name);
}

static void draw_result(struct desk *desk, struct probes *probes, struct area area)
{
    static const struct hint while_running[] = {{ACTION_BACK, "cancels"}, {ACTION_WHY, "why"}, {0}};
    static const struct hint afterwards[] = {
        {ACTION_BACK, "goes back"}, {ACTION_DOWN, "scrolls"}, {0}};
    const struct probe_offer *offer = chosen_offer(desk, probes);
    desk->footer.hints = offer->latest->finished ? afterwards : while_running;
    if (!probes->has_scrolled)
        probes->rows.top = offer->latest->row_count;
    probe_result_draw(&desk->shown, area, offer, &probes->rows);
}

static void draw_logged(const struct desk *desk, struct area area)
{
    const struct timeline *timeline = desk->shown.data->timeline;
    draw_rule(&area, "Probes in this file, up to now");
    for (size_t i = timeline->event_count; i-- > 0 && area.height > 0;)
        if (timeline->events[i].time.ns <= desk->shown.frame.time.ns &&
            text_after(timeline->events[i].text, "probe: ") != NULL)
            draw_line(&area, STYLE_PLAIN, "%s %s", timestamp_clock(timeline->events[i].time).text,
                      timeline->events[i].text + 7);
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    struct probes *probes = state;
    device_list_fill(&desk->devices, &desk->shown);
    const uint64_t needs =
        device_list_draw(&desk->devices, &desk->shown,
                         cut_top(&area, MIN(device_list_height(&desk->devices, &desk->shown),
                                            MAX(area.height / 6, 3))));
    desk_draw_strip(desk, &area, NULL);
    if (shown_is_replay(&desk->shown))
        draw_logged(desk, area);
    else if (probes->shows_result && chosen_offer(desk, probes)->latest != NULL)
        draw_result(desk, probes, area);
    else
        draw_menu(desk, probes, area);
    return needs;
}

static void accept_target(void *context, const char *text)
{
    struct desk *desk = context;
    text_copy(desk->probe_target, sizeof desk->probe_target, text);
}

static bool take_in_result(struct desk *desk, struct probes *probes, struct input_event input)
{
    if (input.action == ACTION_BACK && running_offer(desk) != NULL)
        return desk_ask(desk, REQUEST_CANCEL_PROBE, 0, "");
    if (input.action == ACTION_ENTER || input.action == ACTION_BACK ||
        input.action == ACTION_RESULT)
        probes->shows_result = running_offer(desk) != NULL;
    else if (cursor_scroll(&probes->rows, input))
        probes->has_scrolled = true;
    else
        return false;
    return true;
}

static bool take_in_menu(struct desk *desk, struct probes *probes, struct input_event input)
{
    const struct probe_offer *offer = chosen_offer(desk, probes);
    probes->has_scrolled = false;
    switch (input.action) {
    case ACTION_ENTER:
        probes->shows_result = true;
        desk->request.probe = probes->form.choices;
        return desk_ask(desk, REQUEST_PROBE, (int)probes->menu.index,
                        text_or(desk->probe_target, "."));
    case ACTION_RESULT:
        probes->shows_result = true;
        return true;
    case ACTION_FORM:
        probe_form_edit(&probes->form, offer, &desk->prompt);
        return true;
    case ACTION_BACK:
        if (!desk_go_back(desk))
            places_show_view(&desk->places, view_named("disks"));
        return true;
    default:
        return cursor_move(&probes->menu, input);
    }
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    struct probes *probes = state;
    if (shown_is_replay(&desk->shown))
        return desk_take_devices(desk, input);
    if (input.action == ACTION_TARGET) {
        probes->shows_result = running_offer(desk) != NULL;
        prompt_ask(&desk->prompt, "Directory, file or device", text_or(desk->probe_target, "."),
                   accept_target, desk);
        return true;
    }
    probes->shows_result &= chosen_offer(desk, probes)->latest != NULL;
    if (probes->shows_result ? take_in_result(desk, probes, input)
                             : take_in_menu(desk, probes, input))
        return true;
    return desk_take_devices(desk, input);
}

/* The choice of device stays still here, since the target follows it. `total` cannot be probed. */
static const char *hold_device(struct desk *desk)
{
    const struct disk_row *row = device_list_fill(&desk->devices, &desk->shown);
    if (row != NULL && row->type == TYPE_TOTAL)
        row = desk->devices.table.listing.entries[0].row;
    if (row == NULL || row->type == TYPE_TOTAL)
        return "";
    device_list_choose(&desk->devices, row->device);
    return row->device;
}

static bool asks(struct desk *desk, void *state)
{
    struct probes *probes = state;
    if (shown_is_replay(&desk->shown) || running_offer(desk) != NULL)
        return false;
    const char *device = hold_device(desk);
    if (desk->probe_target[0] != '\0' && text_equal(device, probes->aimed_at))
        return false;
    text_copy(probes->aimed_at, sizeof probes->aimed_at, device);
    probes->shows_result = false;
    return desk_ask(desk, REQUEST_FIND_TARGET, 0, device);
}

const struct view_screen screen_probes = {sizeof(struct probes), draw, take, .asks = asks};
