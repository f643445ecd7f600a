#include "ui/term/keys.h"

#include <curses.h>

#include "ui/term/escapes.h"
#include "util/text.h"

#define CONTROL(letter) ((letter)&0x1f)
enum { ESCAPE = 27, DELETE = 127 };
enum when { ALWAYS, LIVE, REPLAY };

// clang-format off
static const struct binding {
    enum action action;
    int keys[10];
    const char *names, *help;
    enum when when;
} bindings[] = {
    {ACTION_HELP, {'?', 'h'}, "? h", "this help", ALWAYS},
    {ACTION_WHY, {'w'}, "w", "why: the cause, in words", ALWAYS},
    {ACTION_VIEW, {'1', '2', '3', '4', '5', '6', '7', '8', '9'}, "1 2 ..", "the view with that number", ALWAYS},
    {ACTION_NEXT_VIEW, {'\t'}, "Tab", "next view", ALWAYS},
    {ACTION_UP, {KEY_UP, 'k'}, "Up k", "choose the row above, or click", ALWAYS},
    {ACTION_DOWN, {KEY_DOWN, 'j'}, "Down j", "choose the row below", ALWAYS},
    {ACTION_PAGE_UP, {KEY_PPAGE}, "PgUp", "a page up, or use the wheel", ALWAYS},
    {ACTION_PAGE_DOWN, {KEY_NPAGE}, "PgDn", "a page down", ALWAYS},
    {ACTION_HOME, {KEY_HOME}, "Home", "first row", ALWAYS},
    {ACTION_END, {KEY_END}, "End", "last row", ALWAYS},
    {ACTION_ENTER, {'\r', '\n', KEY_ENTER}, "Enter", "open the row; start the probe", LIVE},
    {ACTION_ENTER, {'\r', '\n', KEY_ENTER}, "Enter", "open the row", REPLAY},
    {ACTION_BACK, {ESCAPE}, "Esc", "go back; cancel the probe", ALWAYS},
    {ACTION_PREVIOUS_DEVICE, {'['}, "[", "previous device, in any view", ALWAYS},
    {ACTION_NEXT_DEVICE, {']'}, "]", "next device", ALWAYS},
    {ACTION_ZOOM, {'z'}, "z", "zoom: a minute, an hour, a day", ALWAYS},
    {ACTION_PANES, {'v'}, "v", "panes on or off", ALWAYS},
    {ACTION_OTHER_GRAPHS, {'V'}, "V", "the graphs that do not fit", ALWAYS},
    {ACTION_FILTER, {'f', '/'}, "f /", "set the filter (a regex)", ALWAYS},
    {ACTION_CLEAR_FILTER, {'F'}, "F", "clear the filter", ALWAYS},
    {ACTION_ACTIVE, {'a'}, "a", "only active rows", ALWAYS},
    {ACTION_PHYSICAL, {'p'}, "p", "only physical devices", ALWAYS},
    {ACTION_TREE, {'c'}, "c", "a tree of devices; fold a cgroup", ALWAYS},
    {ACTION_DISCARDS, {'d'}, "d", "discard columns", ALWAYS},
    {ACTION_FLUSHES, {'o'}, "o", "flush columns", ALWAYS},
    {ACTION_SIZES, {'s'}, "s", "request-size columns", ALWAYS},
    {ACTION_COLUMNS, {'C'}, "C", "choose the columns", ALWAYS},
    {ACTION_UNITS, {'u'}, "u", "kB/s or scaled units", ALWAYS},
    {ACTION_GROUP, {'G'}, "G", "group by name, user or cgroup", ALWAYS},
    {ACTION_THREADS, {'H'}, "H", "threads or processes", LIVE},
    {ACTION_SORT_NEXT, {'+'}, "+", "sort by the next column", ALWAYS},
    {ACTION_SORT_PREVIOUS, {'-'}, "-", "sort by the previous column", ALWAYS},
    {ACTION_REVERSE, {'r'}, "r", "reverse; or click a heading", ALWAYS},
    {ACTION_HALVE, {'<'}, "<", "halve the interval", LIVE},
    {ACTION_DOUBLE, {'>'}, ">", "double the interval", LIVE},
    {ACTION_PAUSE, {' '}, "Space", "pause; or come back to now", LIVE},
    {ACTION_PAUSE, {' '}, "Space", "play or pause", REPLAY},
    {ACTION_HALVE, {'<'}, "<", "halve the speed", REPLAY},
    {ACTION_DOUBLE, {'>'}, ">", "double the speed", REPLAY},
    {ACTION_EARLIER, {KEY_LEFT}, "Left", "one sample back", ALWAYS},
    {ACTION_LATER, {KEY_RIGHT}, "Right", "one sample on", ALWAYS},
    {ACTION_GO_TO, {'g'}, "g", "go to a time", ALWAYS},
    {ACTION_NEXT_EVENT, {'n'}, "n", "next finding, mark or probe", REPLAY},
    {ACTION_PREVIOUS_EVENT, {'N'}, "N", "previous finding, mark or probe", REPLAY},
    {ACTION_PROBE, {'P'}, "P", "probe the chosen device", LIVE},
    {ACTION_HEADROOM, {'x'}, "x", "test a busy disk for headroom", LIVE},
    {ACTION_TARGET, {'e'}, "e", "edit the probe's target", LIVE},
    {ACTION_FORM, {'E'}, "E", "its size, time, block and depth", LIVE},
    {ACTION_RESULT, {'R'}, "R", "its last result", LIVE},
    {ACTION_LOG, {'l'}, "l", "start or stop a log", LIVE},
    {ACTION_MARK, {'m'}, "m", "write a mark into the log", LIVE},
    {ACTION_TRACE, {'t'}, "t", "tracing on or off", LIVE},
    {ACTION_THEME, {'T'}, "T", "theme: dark, light, plain", ALWAYS},
    {ACTION_SAVE, {'W'}, "W", "save these choices in dmonrc", ALWAYS},
    {ACTION_REDRAW, {CONTROL('L')}, "Ctrl-L", "draw the screen again", ALWAYS},
    {ACTION_QUIT, {'q'}, "q", "quit", ALWAYS},
};

/* At a prompt these come first, and do as in a shell. */
static const struct {
    enum action action;
    int keys[4];
} editing[] = {
    {ACTION_ERASE, {KEY_BACKSPACE, DELETE, CONTROL('H')}},
    {ACTION_ERASE_NEXT, {KEY_DC, CONTROL('D')}},
    {ACTION_ERASE_WORD, {CONTROL('W'), WITH_ALT(DELETE), WITH_ALT(KEY_BACKSPACE)}},
    {ACTION_ERASE_NEXT_WORD, {WITH_ALT('d')}},
    {ACTION_ERASE_TO_START, {CONTROL('U')}},
    {ACTION_ERASE_TO_END, {CONTROL('K')}},
    {ACTION_YANK, {CONTROL('Y')}},
    {ACTION_WORD_LEFT, {WITH_ALT('b')}},
    {ACTION_WORD_RIGHT, {WITH_ALT('f')}},
    {ACTION_EARLIER, {CONTROL('B')}},
    {ACTION_LATER, {CONTROL('F')}},
    {ACTION_HOME, {CONTROL('A')}},
    {ACTION_END, {CONTROL('E')}},
    {ACTION_UP, {CONTROL('P')}},
    {ACTION_DOWN, {CONTROL('N')}},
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

static bool is_among(int code, const int *keys)
{
    while (*keys != 0 && *keys != code)
        keys++;
    return *keys != 0;
}

static enum action editing_action(int code)
{
    /* The arrows with Ctrl or Alt have only names, and numbers that differ by terminal. */
    const char *name = code > KEY_MAX && code < WITH_ALT(0) ? text_or(keyname(code), "") : "";
    if (text_after(name, "kLFT") != NULL)
        return ACTION_WORD_LEFT;
    if (text_after(name, "kRIT") != NULL)
        return ACTION_WORD_RIGHT;
    for (size_t i = 0; i < COUNT_OF(editing); i++)
        if (is_among(code, editing[i].keys))
            return editing[i].action;
    return ACTION_NONE;
}

bool keys_read(struct input_event *event, bool at_prompt)
{
    struct key key;
    if (!escapes_next_key(&key, at_prompt))
        return false;
    const bool is_text = key.code >= ' ' && key.code <= UINT8_MAX && key.code != DELETE;
    *event = (struct input_event){.byte = is_text ? key.code : 0, .pasted = key.pasted};
    if (key.pasted) {
        if (key.code == '\r' || key.code == '\n' || key.code == '\t')
            event->byte = ' ';
        return true;
    }
    if (at_prompt)
        event->action = editing_action(key.code);
    if (key.code == KEY_MOUSE)
        read_mouse(event);
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (is_among(key.code, bindings[i].keys))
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

struct phrase keys_name(enum action action)
{
    struct phrase name = {""};
    for (size_t i = 0; i < COUNT_OF(bindings); i++)
        if (bindings[i].action == action)
            text_format(name.text, sizeof name.text, "%.*s", (int)strcspn(bindings[i].names, " "),
                        bindings[i].names);
    return name;
}

size_t keys_list(struct key_help *lines, size_t most, bool replay)
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(bindings) && count < most; i++)
        if (is_in_force(&bindings[i], replay))
            lines[count++] = (struct key_help){bindings[i].names, bindings[i].help};
    return count;
}
