/* Who gets a key, and what those keys do that work in every view. */
#include "ui/term/terminal.h"
#include "ui/view.h"
#include "util/text.h"

static void accept_log(struct ui *ui, const char *text, struct request *request)
{
    (void)ui;
    request_set(request, REQUEST_LOG, 0, text);
}

static void accept_mark(struct ui *ui, const char *text, struct request *request)
{
    (void)ui;
    request_set(request, REQUEST_MARK, 0, text);
}

static void accept_time(struct ui *ui, const char *text, struct request *request)
{
    (void)ui;
    request_set(request, text[0] != '\0' ? REQUEST_GO_TO : REQUEST_NONE, 0, text);
}

static void toggle_log(struct ui *ui, struct request *request)
{
    char name[64];
    text_format(name, sizeof name, "dmon-%.10s.csv", timestamp_plain(ui->frame.time).text);
    if (ui->data->log_path != NULL)
        request_set(request, REQUEST_LOG, 0, "");
    else
        prompt_ask(ui, "Log to", text_or(ui->data->log_name, name), accept_log);
}

static void ask_for_mark(struct ui *ui)
{
    if (ui->data->log_path != NULL || ui->data->records)
        prompt_ask(ui, "Mark", "here", accept_mark);
    else
        ui_say(ui, "There is no log to mark; l starts one.");
}

static void click(struct ui *ui, struct input_event input, struct request *request)
{
    for (size_t i = 0; i < view_count; i++)
        if (area_has(ui->tabs[i], input.y, input.x))
            places_show_view(ui, i);
    if (area_has(ui->timeline_area, input.y, input.x))
        request_set(request, REQUEST_GO_TO_SHARE,
                    1000 * (input.x - ui->timeline_area.x) / MAX(ui->timeline_area.width - 1, 1),
                    "");
}

/* Keys that ask for something and need nothing else. */
static bool take_plain_request(enum action action, struct request *request)
{
    static const struct {
        enum action action;
        enum request_kind kind;
        int number;
    } plain[] = {{ACTION_QUIT, REQUEST_QUIT, 0},       {ACTION_HALVE, REQUEST_HALVE, 0},
                 {ACTION_DOUBLE, REQUEST_DOUBLE, 0},   {ACTION_TRACE, REQUEST_TRACE, 0},
                 {ACTION_NEXT_EVENT, REQUEST_JUMP, 1}, {ACTION_PREVIOUS_EVENT, REQUEST_JUMP, -1}};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (plain[i].action == action)
            return request_set(request, plain[i].kind, plain[i].number, "");
    return false;
}

static bool take_choice(struct ui *ui, enum action action, struct request *request)
{
    struct ui_choices *choices = ui->choices;
    switch (action) {
    case ACTION_ZOOM:
        choices->span = (choices->span + 1) % SPANS;
        return true;
    case ACTION_UNITS:
        choices->human = !choices->human;
        return true;
    case ACTION_PANES:
        choices->no_panes = !choices->no_panes;
        return true;
    case ACTION_OTHER_GRAPHS:
        ui->shows_other_graphs = !ui->shows_other_graphs;
        return true;
    case ACTION_THEME:
        choices->theme = (choices->theme + 1) % THEMES;
        canvas_set_theme(choices->theme);
        ui_say(ui, "The %s theme; W keeps it.", theme_words[choices->theme]);
        return true;
    case ACTION_COLUMNS:
        column_chooser_open(ui);
        return true;
    case ACTION_SAVE:
        choices->view = (uint32_t)ui->place.view;
        return request_set(request, REQUEST_SAVE, 0, "");
    default:
        return false;
    }
}

static bool take_place(struct ui *ui, struct input_event input)
{
    switch (input.action) {
    case ACTION_HELP:
        ui->over = OVER_HELP;
        ui->over_cursor = (struct cursor){0};
        return true;
    case ACTION_WHY:
        ui->over = ui->over == OVER_WHY ? OVER_NOTHING : OVER_WHY;
        return true;
    case ACTION_VIEW:
        if ((size_t)(input.byte - '1') < view_count)
            places_show_view(ui, (size_t)(input.byte - '1'));
        return true;
    case ACTION_NEXT_VIEW:
        places_show_view(ui, (ui->place.view + 1) % view_count);
        return true;
    case ACTION_BACK:
        return places_go_back(ui);
    default:
        return false;
    }
}

static void take_common(struct ui *ui, struct input_event input, struct request *request)
{
    if (take_place(ui, input) || take_choice(ui, input.action, request))
        return;
    switch (input.action) {
    case ACTION_PAUSE:
    case ACTION_EARLIER:
    case ACTION_LATER:
        moment_take(ui, input.action, request);
        break;
    case ACTION_PROBE:
        ui->over = OVER_NOTHING;
        ui->probe_target[0] = '\0';
        if (ui->place.view != view_named("probes"))
            places_visit(ui, view_named("probes"));
        break;
    case ACTION_PREVIOUS_DEVICE:
    case ACTION_NEXT_DEVICE:
        device_list_take_all(ui, input);
        break;
    case ACTION_LOG:
        toggle_log(ui, request);
        break;
    case ACTION_MARK:
        ask_for_mark(ui);
        break;
    case ACTION_GO_TO:
        prompt_ask(ui, "Go to (03:00, or 2026-01-02 03:00)", "", accept_time);
        break;
    case ACTION_CLICK:
        click(ui, input, request);
        break;
    case ACTION_REDRAW:
        terminal_resize();
        break;
    default:
        take_plain_request(input.action, request);
    }
}

/* Any key that does not scroll it closes the help. False if that key is to do its work too. */
static bool take_in_help(struct ui *ui, struct input_event input)
{
    if (cursor_scroll(&ui->over_cursor, input))
        return true;
    ui->over = OVER_NOTHING;
    return input.action == ACTION_HELP || input.action == ACTION_BACK ||
           input.action == ACTION_ENTER;
}

/* False to leave the key to the view. The verdict stays while time moves or tracing starts. */
static bool take_over_view(struct ui *ui, struct input_event input, struct request *request)
{
    if (ui->over == OVER_HELP)
        return take_in_help(ui, input);
    if (ui->over == OVER_NOTHING)
        return false;
    if (input.action == ACTION_BACK)
        ui->over = OVER_NOTHING;
    else if (ui->over == OVER_WHY || !column_chooser_take(ui, input))
        take_common(ui, input, request);
    return true;
}

static void take_input(struct ui *ui, struct input_event input, struct request *request)
{
    const struct view *view = views[ui->place.view];
    if (input.action == ACTION_NONE && input.byte == 0)
        return;
    ui->message[0] = '\0';
    if (ui->prompt.question != NULL)
        prompt_take(ui, input, request);
    else if (input.pasted)
        ui_say(ui, "Pasted text is taken only at a prompt.");
    else if (!keys_applies(input.action, ui_is_replay(ui)))
        ui_say(ui, "That key works only %s.", ui_is_replay(ui) ? "live" : "in a replay");
    else if (take_over_view(ui, input, request))
        return;
    else if (view->take == NULL || !view->take(ui, ui->states[ui->place.view], input, request))
        take_common(ui, input, request);
}

bool ui_next_request(struct ui *ui, struct request *request)
{
    struct input_event input;
    for (request->kind = REQUEST_NONE; request->kind == REQUEST_NONE;) {
        const struct view *view = views[ui->place.view];
        moment_load(ui);
        if (view->asks != NULL && view->asks(ui, ui->states[ui->place.view], request))
            return true;
        if (!keys_read(&input, ui->prompt.question != NULL))
            return false;
        /* Typed ahead, a key can depend on the columns or the length of what has yet to be drawn.
         */
        if (ui->drawn_view != ui->place.view || ui->drawn_over != ui->over)
            ui_draw(ui);
        take_input(ui, input, request);
    }
    return true;
}
