#include "ui/keys.h"

#include <curses.h>

#include "ui/escapes.h"

#define CONTROL(letter) ((letter)&0x1f)
enum { ESCAPE = 27, DELETE = 127, HELP_COLUMN = 40 };
enum when { ALWAYS, LIVE, REPLAY };

// clang-format off
static const struct binding {
    enum action action;
    int keys[10];
    const char *names, *help; /* NULL to leave it out of the help */
    const char *hint;         /* NULL to leave it out of the last line */
    enum when when;
} bindings[] = {
    {ACTION_HELP, {'?', 'h'}, "? h", "this help", "? help", ALWAYS},
    {ACTION_WHY, {'w'}, "w", "why: the cause, in words", "w why", ALWAYS},
    {ACTION_VIEW, {'1', '2', '3', '4', '5', '6', '7', '8', '9'}, "1 2 ..", "the view with that number", NULL, ALWAYS},
    {ACTION_NEXT_VIEW, {'\t'}, "Tab", "next view", NULL, ALWAYS},
    {ACTION_UP, {KEY_UP, 'k'}, "Up k", "choose the row above, or click", NULL, ALWAYS},
    {ACTION_DOWN, {KEY_DOWN, 'j'}, "Down j", "choose the row below", NULL, ALWAYS},
    {ACTION_PAGE_UP, {KEY_PPAGE}, "PgUp", "a page up, or use the wheel", NULL, ALWAYS},
    {ACTION_PAGE_DOWN, {KEY_NPAGE}, "PgDn", "a page down", NULL, ALWAYS},
    {ACTION_HOME, {KEY_HOME}, "Home", "first row", NULL, ALWAYS},
    {ACTION_END, {KEY_END}, "End", "last row", NULL, ALWAYS},
    {ACTION_ENTER, {'\r', '\n', KEY_ENTER}, "Enter", "open details; start the probe", "Enter details", LIVE},
    {ACTION_ENTER, {'\r', '\n', KEY_ENTER}, "Enter", "open details", NULL, REPLAY},
    {ACTION_BACK, {ESCAPE}, "Esc", "go back; cancel the probe", NULL, ALWAYS},
    {ACTION_FILTER, {'f', '/'}, "f /", "set the filter (a regex)", "f filter", ALWAYS},
    {ACTION_CLEAR_FILTER, {'F'}, "F", "clear the filter", NULL, ALWAYS},
    {ACTION_ACTIVE, {'a'}, "a", "only active rows", NULL, ALWAYS},
    {ACTION_PHYSICAL, {'p'}, "p", "only physical devices", NULL, ALWAYS},
    {ACTION_TREE, {'c'}, "c", "the stack as a tree", NULL, ALWAYS},
    {ACTION_DISCARDS, {'d'}, "d", "discard columns", NULL, ALWAYS},
    {ACTION_FLUSHES, {'o'}, "o", "flush columns", NULL, ALWAYS},
    {ACTION_SIZES, {'s'}, "s", "request-size columns", NULL, ALWAYS},
    {ACTION_GROUP, {'G'}, "G", "group by name, user or cgroup", NULL, ALWAYS},
    {ACTION_THREADS, {'H'}, "H", "threads or processes", NULL, LIVE},
    {ACTION_SORT_NEXT, {'+'}, "+", "sort by the next column", NULL, ALWAYS},
    {ACTION_SORT_PREVIOUS, {'-'}, "-", "sort by the previous column", NULL, ALWAYS},
    {ACTION_REVERSE, {'r'}, "r", "reverse the order", NULL, ALWAYS},
    {ACTION_HALVE, {'<'}, "<", "halve the interval", NULL, LIVE},
    {ACTION_DOUBLE, {'>'}, ">", "double the interval", NULL, LIVE},
    {ACTION_PAUSE, {' '}, "Space", "pause the screen; logs go on", NULL, LIVE},
    {ACTION_PAUSE, {' '}, "Space", "play or pause", "Space play", REPLAY},
    {ACTION_HALVE, {'<'}, "<", "halve the speed", NULL, REPLAY},
    {ACTION_DOUBLE, {'>'}, ">", "double the speed", "< > speed", REPLAY},
    {ACTION_EARLIER, {KEY_LEFT}, "Left", "one sample back", NULL, ALWAYS},
    {ACTION_LATER, {KEY_RIGHT}, "Right", "one sample on", NULL, ALWAYS},
    {ACTION_GO_TO, {'g'}, "g", "go to a time", "g go to", REPLAY},
    {ACTION_NEXT_EVENT, {'n'}, "n", "next finding, mark or probe", "n next finding", REPLAY},
    {ACTION_PREVIOUS_EVENT, {'N'}, "N", "previous finding, mark or probe", NULL, REPLAY},
    {ACTION_PROBE, {'P'}, "P", "probe the chosen device", "P probe", LIVE},
    {ACTION_TARGET, {'e'}, "e", "edit the probe's target", NULL, LIVE},
    {ACTION_LOG, {'l'}, "l", "start or stop a log", "l log", LIVE},
    {ACTION_MARK, {'m'}, "m", "write a mark into the log", NULL, LIVE},
    {ACTION_TRACE, {'t'}, "t", "tracing on or off", "t trace", LIVE},
    {ACTION_REDRAW, {CONTROL('L')}, "Ctrl-L", "draw the screen again", NULL, ALWAYS},
    {ACTION_QUIT, {'q'}, "q", "quit", "q quit", ALWAYS},
    {ACTION_ERASE, {KEY_BACKSPACE, DELETE, CONTROL('H')}, NULL, NULL, NULL, ALWAYS},
    {ACTION_ERASE_ALL, {CONTROL('U')}, NULL, NULL, NULL, ALWAYS},
};
// clang-format on

static bool is_in_force(const struct binding *binding, bool replay)
{
    return binding->when != (replay ? LIVE : REPLAY);
}

static void read_mouse(struct input_event *event)
{
    MEVENT mouse;
    if (getmouse(&mouse) != OK)
        return;
    event->y = mouse.y;
    event->x = mouse.x;
    if (mouse.bstate & BUTTON4_PRESSED)
        event->action = ACTION_WHEEL_UP;
    else if (mouse.bstate & BUTTON5_PRESSED)
        event->action = ACTION_WHEEL_DOWN;
    else if (mouse.bstate & BUTTON1_PRESSED)
        event->action = ACTION_CLICK;
}

bool keys_read(struct input_event *event)
{
    struct key key;
    if (!escapes_next_key(&key))
        return false;
    const bool is_text = key.code >= ' ' && key.code <= UINT8_MAX && key.code != DELETE;
    *event = (struct input_event){.byte = is_text ? key.code : 0, .pasted = key.pasted};
    if (key.pasted) {
        if (key.code == '\r' || key.code == '\n' || key.code == '\t')
            event->byte = ' ';
        return true;
    }
    if (key.code == KEY_MOUSE)
        read_mouse(event);
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        for (const int *each = bindings[i].keys; *each != 0; each++)
            if (*each == key.code)
                event->action = bindings[i].action;
    return true;
}

bool keys_applies(enum action action, bool replay)
{
    bool bound = false;
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        if (bindings[i].action == action && is_in_force(&bindings[i], replay))
            return true;
        bound |= bindings[i].action == action;
    }
    return !bound;
}

void keys_draw_help(struct area area, bool replay)
{
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        count += bindings[i].help != NULL && is_in_force(&bindings[i], replay);
    draw_rule(&area, "Keys; a dash in a table means unknown");
    const int columns = CLAMP(area.width / HELP_COLUMN, 1, 2);
    area = cut_top(&area, (count + columns - 1) / columns);
    struct area column = cut_left(&area, HELP_COLUMN);
    for (size_t i = 0; i < COUNT_OF(bindings); i++) {
        if (bindings[i].help == NULL || !is_in_force(&bindings[i], replay))
            continue;
        if (column.height == 0)
            column = cut_left(&area, HELP_COLUMN);
        struct area line = cut_top(&column, 1);
        put_format(&line, STYLE_BOLD, " %-7s", bindings[i].names);
        put_text(&line, STYLE_PLAIN, bindings[i].help);
    }
}

void keys_draw_hints(struct area line, bool replay)
{
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (bindings[i].hint != NULL && is_in_force(&bindings[i], replay))
            put_format(&line, STYLE_PLAIN, " %s  ", bindings[i].hint);
}
