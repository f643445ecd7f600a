#include <stdlib.h>

#include "ui/terminal.h"
#include "ui/view.h"
#include "util/text.h"

static void take_settings(struct ui *ui, const struct ui_settings *settings)
{
    struct device_list *list = &ui->devices;
    const struct selection *given = settings->selection;
    struct error already_checked;
    ui->view = settings->view;
    ui->threads = settings->threads;
    ui->grouping = settings->grouping;
    /* A copy, since the keys change what is shown and never what is logged. */
    list->selection.active_only = given->active_only;
    list->selection.physical_only = given->physical_only;
    selection_set_filter(&list->selection, given->filter_text, &already_checked);
    for (size_t i = 0; i < given->names.count; i++)
        selection_add_name(&list->selection, name_map_name(name_map_at(&given->names, i)));
    list->arrangement.tree = settings->arrangement.tree;
    list->discards = settings->discards;
    list->flushes = settings->flushes;
    list->sizes = settings->sizes;
    if (ui->view == view_named("disks")) {
        list->arrangement = settings->arrangement;
        list->chosen = *settings->columns;
    }
}

struct ui *ui_open(const struct ui_settings *settings, const struct ui_data *data,
                   struct error *error)
{
    if (!terminal_open(error)) {
        terminal_close();
        return NULL;
    }
    canvas_init();
    struct ui *ui = memory_new(1, sizeof *ui);
    ui->data = data;
    ui->settings = settings;
    for (size_t i = 0; i < view_count; i++)
        ui->states[i] = memory_new(1, MAX(views[i]->state_size, 1));
    take_settings(ui, settings);
    return ui;
}

void ui_close(struct ui *ui)
{
    if (ui == NULL)
        return;
    terminal_close();
    for (size_t i = 0; i < view_count; i++)
        free(ui->states[i]);
    selection_free(&ui->devices.selection);
    listing_free(&ui->devices.listing);
    listing_free(&ui->scratch);
    frame_free(&ui->frame);
    frame_free(&ui->events);
    history_clear(&ui->frozen);
    free(ui);
}

static void load_moment(struct ui *ui)
{
    ui->history = ui->paused ? &ui->frozen : ui->data->history;
    if (!ui->paused)
        ui->number = ui->history->end - (ui->history->end > 0);
    history_load(ui->history, ui->number, &ui->frame);
}

void ui_draw(struct ui *ui)
{
    struct area area = canvas_begin();
    load_moment(ui);
    /* On a screen of a line or two, the table comes first. */
    if (area.height > 2 || ui->prompt.question != NULL)
        status_draw_footer(ui, &area);
    if (area.height > 2)
        status_draw_header(ui, &area);
    ui->opened_pid = 0;
    const struct view_filter filter = ui_filter(ui);
    if (ui->helping)
        keys_draw_help(area, ui_is_replay(ui));
    else if (ui->explaining)
        ui->needs = why_pane_draw(ui, area);
    else
        ui->needs = view_needs(views[ui->view], &filter) |
                    views[ui->view]->draw(ui, ui->states[ui->view], area);
    canvas_end();
}

struct view_filter ui_filter(const struct ui *ui)
{
    return (struct view_filter){&ui->devices.selection,
                                .idle_too = ui->settings->idle_too,
                                .on_screen = true,
                                .traced = frame_is_traced(&ui->frame),
                                .threads = ui->threads,
                                .grouping = ui->grouping,
                                .cgroup = text_or(ui->opened_cgroup, NULL)};
}

struct listing *ui_listing(struct ui *ui, const struct schema *schema, const char *keys)
{
    ui->scratch.indented = NULL;
    ui->scratch.count = ui->scratch.columns.count = 0;
    columns_pick(&ui->scratch.columns, schema, keys);
    return &ui->scratch;
}

bool request_set(struct request *request, enum request_kind kind, int number, const char *text)
{
    request->kind = kind;
    request->number = number;
    text_copy(request->text, sizeof request->text, text);
    return true;
}

void ui_ask(struct ui *ui, const char *question, const char *fallback,
            void (*accept)(struct ui *ui, const char *text, struct request *request))
{
    ui->prompt = (struct prompt){.question = question, .accept = accept};
    text_copy(ui->prompt.fallback, sizeof ui->prompt.fallback, fallback);
}

static void edit_prompt(struct ui *ui, struct input_event input, struct request *request)
{
    struct prompt *prompt = &ui->prompt;
    size_t length = strlen(prompt->text);
    if (input.byte != 0 && length + 1 < sizeof prompt->text) {
        prompt->text[length++] = (char)input.byte;
        prompt->ends_pasted = input.pasted;
    } else if (input.action == ACTION_ERASE) {
        while (length > 0 && ((uint8_t)prompt->text[--length] & 0xc0) == 0x80)
            continue;
    } else if (input.action == ACTION_ERASE_ALL) {
        length = 0;
    } else if (input.action == ACTION_ENTER || input.action == ACTION_BACK) {
        prompt->question = NULL;
        if (prompt->ends_pasted)
            text_copy(prompt->text, sizeof prompt->text, text_trim(prompt->text));
        if (input.action == ACTION_ENTER)
            prompt->accept(ui, text_or(prompt->text, prompt->fallback), request);
    }
    prompt->text[length] = '\0';
}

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
        ui_ask(ui, "Log to", text_or(ui->settings->log_name, name), accept_log);
}

static void freeze(struct ui *ui)
{
    history_clear(&ui->frozen);
    history_copy(&ui->frozen, ui->data->history);
    ui->paused_at = ui->frozen.end - 1;
    ui->paused = true;
}

static void step(struct ui *ui, int samples)
{
    if (!ui->paused || (samples > 0 && ui->number == ui->paused_at))
        freeze(ui);
    if (samples < 0 && ui->number == ui->frozen.first)
        ui_say(ui, "The history begins here; a log reaches further back.");
    const int64_t wanted = (int64_t)ui->number + samples;
    ui->number = (uint64_t)CLAMP(wanted, (int64_t)ui->frozen.first, (int64_t)ui->paused_at);
}

static void move_in_time(struct ui *ui, enum action action, struct request *request)
{
    const int samples = (action == ACTION_LATER) - (action == ACTION_EARLIER);
    if (ui_is_replay(ui)) {
        request_set(request, samples == 0 ? REQUEST_PLAY : REQUEST_STEP, samples, "");
    } else if (samples == 0 && ui->paused) {
        ui->paused = false;
        history_clear(&ui->frozen);
    } else {
        step(ui, samples);
    }
}

static bool is_inside(struct area area, struct input_event input)
{
    return input.y >= area.y && input.y < area.y + area.height && input.x >= area.x &&
           input.x < area.x + area.width;
}

static void click(struct ui *ui, struct input_event input, struct request *request)
{
    for (size_t i = 0; i < view_count; i++)
        ui->view = is_inside(ui->tabs[i], input) ? i : ui->view;
    if (is_inside(ui->timeline_area, input))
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

static void take_common(struct ui *ui, struct input_event input, struct request *request)
{
    switch (input.action) {
    case ACTION_HELP:
        ui->helping = true;
        break;
    case ACTION_WHY:
        ui->explaining = !ui->explaining;
        break;
    case ACTION_VIEW:
        ui->view = (size_t)(input.byte - '1') < view_count ? (size_t)(input.byte - '1') : ui->view;
        break;
    case ACTION_NEXT_VIEW:
        ui->view = (ui->view + 1) % view_count;
        break;
    case ACTION_PAUSE:
    case ACTION_EARLIER:
    case ACTION_LATER:
        move_in_time(ui, input.action, request);
        break;
    case ACTION_PROBE:
        ui->view = view_named("probes");
        /* `total` cannot be probed, so the first device is chosen instead. */
        if (device_list_fill(ui) == frame_total(&ui->frame))
            cursor_move(&ui->devices.cursor, (struct input_event){.action = ACTION_HOME});
        device_list_fill(ui);
        request_set(request, REQUEST_FIND_TARGET, 0, ui->devices.cursor.key);
        break;
    case ACTION_LOG:
        toggle_log(ui, request);
        break;
    case ACTION_MARK:
        if (ui->data->log_path != NULL || ui->data->records)
            ui_ask(ui, "Mark", "here", accept_mark);
        else
            ui_say(ui, "There is no log to mark; l starts one.");
        break;
    case ACTION_GO_TO:
        ui_ask(ui, "Go to (03:00, or 2026-01-02 03:00)", "", accept_time);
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

/* The verdict stays while time moves or tracing starts, and gives way to any view. */
static void take_while_explaining(struct ui *ui, struct input_event input, struct request *request)
{
    const size_t view = ui->view;
    take_common(ui, input, request);
    if (input.action == ACTION_BACK || input.action == ACTION_VIEW || ui->view != view)
        ui->explaining = false;
}

static void take_input(struct ui *ui, struct input_event input, struct request *request)
{
    const struct view *view = views[ui->view];
    const bool closes_help =
        ui->helping && (input.action == ACTION_HELP || input.action == ACTION_BACK ||
                        input.action == ACTION_ENTER);
    if (input.action == ACTION_NONE && input.byte == 0)
        return;
    ui->message[0] = '\0';
    ui->helping = false;
    if (ui->prompt.question != NULL)
        edit_prompt(ui, input, request);
    else if (input.pasted)
        ui_say(ui, "Pasted text is taken only at a prompt.");
    else if (!keys_applies(input.action, ui_is_replay(ui)))
        ui_say(ui, "That key works only %s.", ui_is_replay(ui) ? "live" : "in a replay");
    else if (closes_help)
        return;
    else if (ui->explaining)
        take_while_explaining(ui, input, request);
    else if (view->take == NULL || !view->take(ui, ui->states[ui->view], input, request))
        take_common(ui, input, request);
}

bool ui_next_request(struct ui *ui, struct request *request)
{
    request->kind = REQUEST_NONE;
    for (struct input_event input; request->kind == REQUEST_NONE && keys_read(&input);) {
        load_moment(ui);
        take_input(ui, input, request);
        if (ui->view != view_named("procs"))
            ui->opened_cgroup[0] = '\0';
    }
    return request->kind != REQUEST_NONE;
}

uint64_t ui_needs(const struct ui *ui)
{
    return ui->needs | ui->lasting_needs | UI_CONSTANT_NEEDS;
}

int32_t ui_opened_pid(const struct ui *ui)
{
    return ui->opened_pid;
}

const struct selection *ui_selection(const struct ui *ui)
{
    return &ui->devices.selection;
}

bool ui_is_paused(const struct ui *ui)
{
    return ui->paused;
}

void ui_say(struct ui *ui, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(ui->message, sizeof ui->message, pattern, arguments);
    va_end(arguments);
}

void ui_offer_target(struct ui *ui, const char *target)
{
    text_copy(ui->probe_target, sizeof ui->probe_target, target);
    ui->target_is_new = true;
}

void ui_choose_device(struct ui *ui, const char *device)
{
    text_copy(ui->devices.cursor.key, sizeof ui->devices.cursor.key, device);
}
