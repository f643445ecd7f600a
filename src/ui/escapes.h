/* Tells keys from what only arrives like them: pasted text, and the escape sequences of keys that
 * curses does not know, whose letters would run as commands. */
#pragma once

#include "util/base.h"

/* A terminal that is sent the first wraps pasted text in sequences of its own. */
#define PASTE_MARKS_ON "\033[?2004h"
#define PASTE_MARKS_OFF "\033[?2004l"

struct key {
    int code; /* as curses gives it */
    bool pasted;
};

/* False if nothing is waiting. */
bool escapes_next_key(struct key *key);
