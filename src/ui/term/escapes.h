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

#define WITH_ALT(code) ((code) | 0x10000)

/* False if nothing is waiting. A terminal sends Alt and a key as Esc and that key, so only with
 * `knows_alt`, and for the keys of a shell, are the two taken as one. */
bool escapes_next_key(struct key *key, bool knows_alt);
