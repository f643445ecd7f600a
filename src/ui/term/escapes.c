#include "ui/term/escapes.h"

#include <curses.h>

#include "util/clock.h"
#include "util/text.h"

enum { ESCAPE = 27, BELL = 7, DELETE = 127 };
/* After so long a silence a paste or a sequence has lost its end, and keys must work again. */
#define PASTE_PATIENCE_NS (2 * NS_PER_S)
#define SEQUENCE_PATIENCE_NS (200 * NS_PER_MS)

/* A slow link can cut a sequence anywhere, so the state lasts from one read to the next. */
static struct {
    enum { IN_TEXT, AFTER_ESCAPE, IN_SEQUENCE, IN_STRING } state;
    char sequence[8];
    bool pasting;
    int64_t last_ns;
} reader;

static void forget_after_silence(void)
{
    const int64_t now_ns = clock_now_ns();
    const int64_t silence_ns = now_ns - reader.last_ns;
    reader.last_ns = now_ns;
    if (silence_ns > PASTE_PATIENCE_NS)
        reader.pasting = false;
    if (silence_ns > SEQUENCE_PATIENCE_NS && !reader.pasting)
        reader.state = IN_TEXT;
}

static bool begins_sequence(int code)
{
    return code == '[' || code == 'O' || code == ']';
}

static void continue_sequence(int code)
{
    text_append(reader.sequence, sizeof reader.sequence, "%c", code);
    if (code >= ' ' && code < '@') /* a parameter; anything else is the end */
        return;
    reader.state = IN_TEXT;
    if (text_equal(reader.sequence, "200~"))
        reader.pasting = true;
    if (text_equal(reader.sequence, "201~"))
        reader.pasting = false;
}

/* True for the Esc key itself, which no sequence follows. */
static bool is_lone_escape(void)
{
    if (reader.pasting)
        return false;
    const int next = getch();
    if (next != ERR)
        ungetch(next);
    return !begins_sequence(next);
}

/* False if the code is a part of a sequence. */
static bool is_key(int code)
{
    if (code == ESCAPE) {
        const bool ends_string = reader.state == IN_STRING;
        const bool lone = !ends_string && is_lone_escape();
        reader.state = lone ? IN_TEXT : AFTER_ESCAPE;
        return lone;
    }
    switch (reader.state) {
    case AFTER_ESCAPE:
        reader.sequence[0] = '\0';
        reader.state = begins_sequence(code) ? IN_SEQUENCE : IN_TEXT;
        if (code == ']' && !reader.pasting)
            reader.state = IN_STRING;
        return false;
    case IN_SEQUENCE:
        continue_sequence(code);
        return false;
    case IN_STRING:
        if (code == BELL)
            reader.state = IN_TEXT;
        return false;
    default:
        return true;
    }
}

static int join_with_alt(void)
{
    const int next = getch();
    if (next == 'b' || next == 'f' || next == 'd' || next == DELETE || next == KEY_BACKSPACE)
        return WITH_ALT(next);
    if (next != ERR)
        ungetch(next);
    return ESCAPE;
}

bool escapes_next_key(struct key *key, bool knows_alt)
{
    for (int code; (code = getch()) != ERR;) {
        forget_after_silence();
        if (is_key(code)) {
            *key =
                (struct key){code == ESCAPE && knows_alt ? join_with_alt() : code, reader.pasting};
            return true;
        }
    }
    return false;
}
