/* Puts a picture together from a view's screen and what stands around it, and hands out the keys.
 */
#include "ui/ui.h"

#include <stdlib.h>

#include "model/tables/files.h"
#include "ui/panes/column_chooser.h"
#include "ui/panes/header.h"
#include "ui/panes/help_pane.h"
#include "ui/panes/why_pane.h"
#include "ui/screens/common_keys.h"
#include "ui/term/terminal.h"
#include "util/text.h"

#define DECLARE(name) extern const struct view_screen screen_##name;
#define POINT_AT(name) &screen_##name,
EACH_VIEW(DECLARE)
static const struct view_screen *const screens[] = {EACH_VIEW(POINT_AT)};

struct ui {
    enum request_kind offered; /* Enter asks for it, as the next key */
    struct desk desk;
    void *states[MOST_VIEWS]; /* each screen's own */
    struct column_chooser chooser;
    struct cursor help;

    /* What the last picture has left behind: */
    struct area tabs[MOST_VIEWS];
    size_t drawn_view;
    uint64_t needs;
};

struct ui *ui_open(struct ui_choices *choices, const struct ui_data *data, struct error *error)
{
    if (!terminal_open(error)) {
        terminal_close();
        return NULL;
    }
    canvas_set_theme(choices->theme);
    struct ui *ui = memory_new(1, sizeof *ui);
    ui->desk.shown.data = data;
    ui->desk.shown.choices = choices;
    ui->desk.places.now.view = choices->view;
    ui->desk.footer.prompt = &ui->desk.prompt;
    for (size_t i = 0; i < view_count; i++)
        ui->states[i] = memory_new(1, MAX(screens[i]->state_size, 1));
    return ui;
}

void ui_close(struct ui *ui)
{
    if (ui == NULL)
        return;
    struct desk *desk = &ui->desk;
    terminal_close();
    canvas_free();
    for (size_t i = 0; i < view_count; i++) {
        free(ui->states[i]);
        listing_free(&desk->tables[i].listing);
    }
    prompt_free(&desk->prompt);
    listing_free(&desk->devices.table.listing);
    listing_free(&desk->scratch);
    buf_free(&desk->folded);
    frame_free(&desk->shown.frame);
    shown_play_on(&desk->shown);
    free(ui);
}

static void draw_view(struct ui *ui, struct area area)
{
    const size_t view = ui->desk.places.now.view;
    const struct view_filter filter = desk_filter(&ui->desk);
    ui->needs =
        view_needs(views[view], &filter) | screens[view]->draw(&ui->desk, ui->states[view], area);
}

static void draw_middle(struct ui *ui, struct area area)
{
    static const struct hint of_help[] = {{ACTION_DOWN, "more"}, {ACTION_BACK, "back"}, {0}};
    static const struct hint of_why[] = {{ACTION_BACK, "back"},
                                         {ACTION_TRACE, "trace"},
                                         {ACTION_HEADROOM, "test for headroom"},
                                         {0}};
    static const struct hint of_columns[] = {{ACTION_PAUSE, "on or off"},
                                             {ACTION_EARLIER, "earlier"},
                                             {ACTION_LATER, "later"},
                                             {ACTION_CLEAR_FILTER, "usual"},
                                             {ACTION_BACK, "done"},
                                             {ACTION_SAVE, "save"},
                                             {0}};
    struct desk *desk = &ui->desk;
    const struct column_list *columns = &desk_table(desk)->memory.shown;
    switch (desk->places.over) {
    case OVER_HELP:
        if (columns->count == 0)
            columns = &desk->devices.table.memory.shown;
        help_pane_draw(area, &ui->help,
                       &(struct help){columns,
                                      desk_table_choices(desk)->columns.count == 0
                                          ? screens[ui->drawn_view]->meanings
                                          : NULL,
                                      shown_is_replay(&desk->shown)});
        desk->footer.hints = of_help;
        break;
    case OVER_WHY:
        why_pane_draw(&desk->shown, area);
        desk->footer.hints = of_why;
        ui->needs = inquiry_needs();
        break;
    case OVER_COLUMNS:
        draw_view(ui, cut_top(&area, CLAMP(area.height / 3, 5, 10)));
        column_chooser_draw(&ui->chooser, area);
        desk->footer.hints = of_columns;
        break;
    default:
        draw_view(ui, area);
    }
}

void ui_draw(struct ui *ui)
{
    struct desk *desk = &ui->desk;
    struct shown *shown = &desk->shown;
    struct area area = shown->screen = canvas_begin();
    shown_load(shown);
    ui->drawn_view = desk->places.now.view;
    footer_cut(&desk->footer, shown, &area, desk->places.over);
    /* On a screen of a line or two, the table comes first. */
    if (area.height > 2)
        header_draw(shown, cut_top(&area, 1), ui->drawn_view, ui->tabs);
    draw_middle(ui, area);
    const struct disk_row *chosen = device_list_fill(&desk->devices, shown);
    if (desk->footer.verdict.height > 0)
        verdict_line_draw(&desk->verdict, shown, desk->footer.verdict,
                          chosen != NULL ? chosen->device : "total");
    footer_draw(&desk->footer, shown);
    canvas_end();
}

static void click(struct ui *ui, struct input_event input)
{
    const struct area timeline = ui->desk.footer.timeline;
    for (size_t i = 0; i < view_count; i++)
        if (area_has(ui->tabs[i], input.y, input.x))
            places_show_view(&ui->desk.places, i);
    if (area_has(timeline, input.y, input.x))
        desk_ask(&ui->desk, REQUEST_GO_TO_SHARE,
                 1000 * (input.x - timeline.x) / MAX(timeline.width - 1, 1), "");
}

static void toggle_chooser(struct ui *ui)
{
    struct desk *desk = &ui->desk;
    ui->chooser = (struct column_chooser){views[desk->places.now.view]->table,
                                          &desk_table(desk)->memory.shown,
                                          .chosen = &desk_table_choices(desk)->columns};
    if (ui->chooser.shown->count == 0)
        ui_say(ui, "This view has no table whose columns can be chosen.");
    else
        desk->places.over = desk->places.over == OVER_COLUMNS ? OVER_NOTHING : OVER_COLUMNS;
}

/* The view, or what covers it, gets a key first. False to leave it to the common keys. */
static bool take_in_middle(struct ui *ui, struct input_event input)
{
    struct places *places = &ui->desk.places;
    const struct view_screen *screen = screens[places->now.view];
    if (places->over == OVER_HELP) {
        if (cursor_scroll(&ui->help, input))
            return true;
        /* Any other key closes the help, and most then do their own work too. */
        places->over = OVER_NOTHING;
        if (input.action == ACTION_HELP || input.action == ACTION_BACK ||
            input.action == ACTION_ENTER)
            return true;
    }
    if (places->over == OVER_NOTHING)
        return screen->take != NULL && screen->take(&ui->desk, ui->states[places->now.view], input);
    if (input.action != ACTION_BACK)
        return places->over == OVER_COLUMNS && column_chooser_take(&ui->chooser, input);
    places->over = OVER_NOTHING;
    return true;
}

static void take_input(struct ui *ui, struct input_event input)
{
    struct desk *desk = &ui->desk;
    const bool replays = shown_is_replay(&desk->shown);
    if (input.action == ACTION_NONE && input.byte == 0)
        return;
    const enum request_kind offered = ui->offered;
    ui->offered = REQUEST_NONE;
    desk->prompt.message[0] = '\0';
    if (offered != REQUEST_NONE && input.action == ACTION_ENTER) {
        desk_ask(desk, offered, 0, "");
    } else if (desk->prompt.question != NULL) {
        prompt_take(&desk->prompt, input);
    } else if (input.pasted) {
        ui_say(ui, "Pasted text is taken only at a prompt.");
    } else if (!keys_applies(input.action, replays)) {
        ui_say(ui, "That key works only %s.", replays ? "live" : "in a replay");
    } else if (take_in_middle(ui, input)) {
        return;
    } else if (input.action == ACTION_HELP) {
        desk->places.over = OVER_HELP;
        ui->help = (struct cursor){0};
    } else if (input.action == ACTION_COLUMNS) {
        toggle_chooser(ui);
    } else if (input.action == ACTION_CLICK) {
        click(ui, input);
    } else {
        common_keys_take(desk, input);
    }
}

bool ui_next_request(struct ui *ui, struct request *request)
{
    struct desk *desk = &ui->desk;
    struct input_event input;
    for (desk->request.kind = REQUEST_NONE; desk->request.kind == REQUEST_NONE;) {
        const size_t view = desk->places.now.view;
        shown_load(&desk->shown);
        if (screens[view]->asks != NULL && screens[view]->asks(desk, ui->states[view]))
            break;
        if (!keys_read(&input, desk->prompt.question != NULL))
            return false;
        /* Typed ahead, a key can depend on the columns or the length of what has yet to be drawn.
         */
        if (ui->drawn_view != view || desk->footer.over != desk->places.over)
            ui_draw(ui);
        take_input(ui, input);
    }
    *request = desk->request;
    return true;
}

/* The panes and the verdict need all that `dmon why` does. In every view, so that a paused screen
 * has them too. */
uint64_t ui_needs(const struct ui *ui)
{
    const uint64_t of_panes =
        (inquiry_needs() & ~(uint64_t)NEED_WAITS) | NEED_ROUGH_WAITS | table_need(&wait_schema);
    const uint64_t of_trail = ui_opened_pid(ui) != 0 ? table_need(&open_file_schema) : 0;
    return ui->needs | of_trail | ui->desk.lasting_needs | UI_CONSTANT_NEEDS |
           (ui->desk.shown.choices->no_panes ? 0 : of_panes);
}

int32_t ui_opened_pid(const struct ui *ui)
{
    const struct places *places = &ui->desk.places;
    const struct place *place = &places->now;
    for (size_t i = places->trail_length; i > 0 && place->opened.kind != SUBJECT_PROCESS;)
        place = &places->trail[--i];
    return place->opened.kind == SUBJECT_PROCESS ? place->opened.pid : 0;
}

bool ui_pause_at(struct ui *ui, int64_t ns)
{
    return shown_pause_at(&ui->desk.shown, ns);
}

void ui_show_past(struct ui *ui, struct history *history, struct trends *trends, int64_t ns)
{
    shown_take_past(&ui->desk.shown, history, trends, ns);
}

void ui_play_on(struct ui *ui)
{
    shown_play_on(&ui->desk.shown);
}

bool ui_is_paused(const struct ui *ui)
{
    return ui->desk.shown.paused;
}

void ui_say(struct ui *ui, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(ui->desk.prompt.message, sizeof ui->desk.prompt.message, pattern, arguments);
    va_end(arguments);
}

void ui_take_back(struct ui *ui, const char *message)
{
    if (text_equal(ui->desk.prompt.message, message))
        ui->desk.prompt.message[0] = '\0';
}

void ui_offer(struct ui *ui, enum request_kind kind, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(ui->desk.prompt.message, sizeof ui->desk.prompt.message, pattern, arguments);
    va_end(arguments);
    ui->offered = kind;
}

void ui_inquire(const struct ui *ui, struct inquiry *inquiry)
{
    why_inquire(&ui->desk.shown, inquiry, HISTORY_FRAMES);
}

void ui_offer_target(struct ui *ui, const char *target)
{
    text_copy(ui->desk.probe_target, sizeof ui->desk.probe_target, target);
}

void ui_choose_device(struct ui *ui, const char *device)
{
    device_list_choose(&ui->desk.devices, device);
}
