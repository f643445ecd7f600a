#include "ui/screens/common_keys.h"

#include "ui/term/terminal.h"
#include "util/text.h"

static void accept_log(void *context, const char *text)
{
    struct desk *desk = context;
    desk_ask(desk, REQUEST_LOG, 0, text);
}

static void accept_mark(void *context, const char *text)
{
    struct desk *desk = context;
    desk_ask(desk, REQUEST_MARK, 0, text);
}

static void accept_time(void *context, const char *text)
{
    desk_ask(context, text[0] != '\0' ? REQUEST_GO_TO : REQUEST_NONE, 0, text);
}

static void toggle_log(struct desk *desk)
{
    char name[64];
    text_format(name, sizeof name, "dmon-%.10s.csv", timestamp_plain(desk->shown.frame.time).text);
    if (desk->shown.data->log_path != NULL)
        desk_ask(desk, REQUEST_LOG, 0, "");
    else
        prompt_ask(&desk->prompt, "Log to", text_or(desk->shown.data->log_name, name), accept_log,
                   desk);
}

static void ask_for_mark(struct desk *desk)
{
    if (desk->shown.data->log_path != NULL || desk->shown.data->records)
        prompt_ask(&desk->prompt, "Mark", "here", accept_mark, desk);
    else
        prompt_say(&desk->prompt, "There is no log to mark; l starts one.");
}

/* Keys that ask for something and need nothing else. */
static bool take_plain_request(struct desk *desk, enum action action)
{
    static const struct {
        enum action action;
        enum request_kind kind;
        int number;
    } plain[] = {{ACTION_QUIT, REQUEST_QUIT, 0},
                 {ACTION_HALVE, REQUEST_HALVE, 0},
                 {ACTION_DOUBLE, REQUEST_DOUBLE, 0},
                 {ACTION_TRACE, REQUEST_TRACE, 0},
                 {ACTION_HEADROOM, REQUEST_OFFER_HEADROOM, 0},
                 {ACTION_NEXT_EVENT, REQUEST_JUMP, 1},
                 {ACTION_PREVIOUS_EVENT, REQUEST_JUMP, -1}};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (plain[i].action == action)
            return desk_ask(desk, plain[i].kind, plain[i].number, "");
    return false;
}

static bool take_choice(struct desk *desk, enum action action)
{
    struct ui_choices *choices = desk->shown.choices;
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
        choices->other_graphs = !choices->other_graphs;
        return true;
    case ACTION_THEME:
        choices->theme = (choices->theme + 1) % THEMES;
        canvas_set_theme(choices->theme);
        prompt_say(&desk->prompt, "The %s theme; W keeps it.", theme_words[choices->theme]);
        return true;
    case ACTION_SAVE:
        choices->view = (uint32_t)desk->places.now.view;
        return desk_ask(desk, REQUEST_SAVE, 0, "");
    default:
        return false;
    }
}

static bool take_place(struct desk *desk, struct input_event input)
{
    switch (input.action) {
    case ACTION_WHY:
        desk->places.over = desk->places.over == OVER_WHY ? OVER_NOTHING : OVER_WHY;
        return true;
    case ACTION_VIEW:
        if ((size_t)(input.byte - '1') < view_count)
            places_show_view(&desk->places, (size_t)(input.byte - '1'));
        return true;
    case ACTION_NEXT_VIEW:
        places_show_view(&desk->places, (desk->places.now.view + 1) % view_count);
        return true;
    case ACTION_BACK:
        return desk_go_back(desk);
    default:
        return false;
    }
}

static void move_in_time(struct desk *desk, enum action action)
{
    const int samples = (action == ACTION_LATER) - (action == ACTION_EARLIER);
    if (shown_is_replay(&desk->shown)) {
        desk_ask(desk, samples == 0 ? REQUEST_PLAY : REQUEST_STEP, samples, "");
    } else if (samples == 0 && desk->shown.paused) {
        shown_play_on(&desk->shown);
    } else {
        const int64_t lacking_ns = shown_step(&desk->shown, samples);
        if (lacking_ns != 0 && !desk_go_to(desk, lacking_ns))
            prompt_say(&desk->prompt, "The history ends here; dmon's service would keep more.");
    }
}

void common_keys_take(struct desk *desk, struct input_event input)
{
    if (take_place(desk, input) || take_choice(desk, input.action))
        return;
    switch (input.action) {
    case ACTION_PAUSE:
    case ACTION_EARLIER:
    case ACTION_LATER:
        move_in_time(desk, input.action);
        break;
    case ACTION_PROBE:
        desk->places.over = OVER_NOTHING;
        desk->probe_target[0] = '\0';
        if (desk->places.now.view != view_named("probes"))
            places_visit(&desk->places, view_named("probes"));
        break;
    case ACTION_PREVIOUS_DEVICE:
    case ACTION_NEXT_DEVICE:
        desk_take_devices(desk, input);
        break;
    case ACTION_LOG:
        toggle_log(desk);
        break;
    case ACTION_MARK:
        ask_for_mark(desk);
        break;
    case ACTION_GO_TO:
        prompt_ask(&desk->prompt, "Go to (03:00, or 2026-01-02 03:00)", "", accept_time, desk);
        break;
    case ACTION_REDRAW:
        terminal_resize();
        break;
    default:
        take_plain_request(desk, input.action);
    }
}
