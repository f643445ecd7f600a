/* One table of actions makes both the key bindings and the help. */
#pragma once

#include "ui/term/canvas.h"

enum action {
    ACTION_NONE,
    ACTION_QUIT,
    ACTION_HELP,
    ACTION_WHY,
    ACTION_HEADROOM,
    ACTION_VIEW,
    ACTION_NEXT_VIEW,
    ACTION_HALVE,
    ACTION_DOUBLE,
    ACTION_FILTER,
    ACTION_CLEAR_FILTER,
    ACTION_ACTIVE,
    ACTION_TREE,
    ACTION_DISCARDS,
    ACTION_FLUSHES,
    ACTION_PHYSICAL,
    ACTION_SIZES,
    ACTION_GROUP,
    ACTION_THREADS,
    ACTION_SORT_NEXT,
    ACTION_SORT_PREVIOUS,
    ACTION_REVERSE,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_HOME,
    ACTION_END,
    ACTION_WHEEL_UP,
    ACTION_WHEEL_DOWN,
    ACTION_CLICK,
    ACTION_ENTER,
    ACTION_BACK,
    ACTION_PAUSE,
    ACTION_EARLIER,
    ACTION_LATER,
    ACTION_PROBE,
    ACTION_TARGET,
    ACTION_LOG,
    ACTION_MARK,
    ACTION_TRACE,
    ACTION_GO_TO,
    ACTION_NEXT_EVENT,
    ACTION_PREVIOUS_EVENT,
    ACTION_REDRAW,
    ACTION_ZOOM,
    ACTION_UNITS,
    ACTION_PANES,
    ACTION_OTHER_GRAPHS,
    ACTION_COLUMNS,
    ACTION_THEME,
    ACTION_SAVE,
    ACTION_FORM,
    ACTION_RESULT,
    ACTION_PREVIOUS_DEVICE,
    ACTION_NEXT_DEVICE,
    /* Only at a prompt: */
    ACTION_ERASE,
    ACTION_ERASE_NEXT,
    ACTION_ERASE_WORD,
    ACTION_ERASE_NEXT_WORD,
    ACTION_ERASE_TO_START,
    ACTION_ERASE_TO_END,
    ACTION_YANK,
    ACTION_WORD_LEFT,
    ACTION_WORD_RIGHT,
};

struct input_event {
    enum action action;
    int byte;    /* what was typed, if it is text; else 0 */
    int y, x;    /* of a click */
    bool pasted; /* so it is only text, and has no action */
};

/* What a key does in the view at hand. A list of them ends with a zeroed one. */
struct hint {
    enum action action;
    const char *label;
};

struct key_help {
    const char *names, *help;
};

/* False if no key is waiting. */
bool keys_read(struct input_event *event, bool at_prompt);
/* Whether the action means anything live, or in a replay. */
bool keys_applies(enum action action, bool replay);
/* The first of its keys, as help spells it. */
struct phrase keys_name(enum action action);
/* Gives the lines of the help, and returns their number. */
size_t keys_list(struct key_help *lines, size_t most, bool replay);
