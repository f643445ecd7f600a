/* One table of actions makes both the key bindings and the help. */
#pragma once

#include "ui/canvas.h"

enum action {
    ACTION_NONE,
    ACTION_QUIT,
    ACTION_HELP,
    ACTION_WHY,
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
    ACTION_ERASE,
    ACTION_ERASE_ALL,
};

struct input_event {
    enum action action;
    int byte;    /* what was typed, if it is text; else 0 */
    int y, x;    /* of a click */
    bool pasted; /* so it is only text, and has no action */
};

/* False if no key is waiting. */
bool keys_read(struct input_event *event);
/* Whether the action means anything live, or in a replay. */
bool keys_applies(enum action action, bool replay);
void keys_draw_help(struct area area, bool replay);
/* The commonest keys, on one line. */
void keys_draw_hints(struct area line, bool replay);
