#include "ui/widgets/line_editor.h"

#include <wchar.h>

#include "util/text.h"

void line_editor_set(struct line_editor *editor, const char *text)
{
    text_copy(editor->text, sizeof editor->text, text);
    editor->at = strlen(editor->text);
}

/* Inside a character, or at an accent that belongs to the one before. */
static bool is_attached(const char *at)
{
    uint32_t code = 0;
    if (((uint8_t)*at & 0xc0) == 0x80)
        return true;
    return utf8_decode(at, &code) > 1 && wcwidth((wchar_t)code) == 0;
}

static size_t character_before(const char *text, size_t at)
{
    while (at > 0 && is_attached(&text[--at]))
        continue;
    return at;
}

static size_t character_after(const char *text, size_t at)
{
    while (text[at] != '\0' && is_attached(&text[++at]))
        continue;
    return at;
}

/* Words end at a path's slashes too. */
static bool separates(char c)
{
    return c == ' ' || c == '/' || c == ',';
}

static size_t word_before(const char *text, size_t at)
{
    while (at > 0 && separates(text[at - 1]))
        at--;
    while (at > 0 && !separates(text[at - 1]))
        at--;
    return at;
}

static size_t word_after(const char *text, size_t at)
{
    while (separates(text[at]))
        at++;
    while (text[at] != '\0' && !separates(text[at]))
        at++;
    return at;
}

static size_t line_start(const char *text, size_t at)
{
    (void)text, (void)at;
    return 0;
}

static size_t line_end(const char *text, size_t at)
{
    return at + strlen(&text[at]);
}

static const struct {
    enum action move, erase;
    size_t (*reach)(const char *text, size_t at);
    bool keeps; /* what is erased, for Ctrl-Y */
} motions[] = {{ACTION_EARLIER, ACTION_ERASE, character_before, false},
               {ACTION_LATER, ACTION_ERASE_NEXT, character_after, false},
               {ACTION_WORD_LEFT, ACTION_ERASE_WORD, word_before, true},
               {ACTION_WORD_RIGHT, ACTION_ERASE_NEXT_WORD, word_after, true},
               {ACTION_HOME, ACTION_ERASE_TO_START, line_start, true},
               {ACTION_END, ACTION_ERASE_TO_END, line_end, true}};

static void insert(struct line_editor *editor, const char *text, size_t length)
{
    char *at = &editor->text[editor->at];
    if (strlen(editor->text) + length >= sizeof editor->text)
        return;
    memmove(at + length, at, strlen(at) + 1);
    memcpy(at, text, length);
    editor->at += length;
}

static void erase_to(struct line_editor *editor, size_t other, bool keeps)
{
    const size_t from = MIN(editor->at, other);
    const size_t to = MAX(editor->at, other);
    if (keeps && to > from)
        text_format(editor->killed, sizeof editor->killed, "%.*s", (int)(to - from),
                    &editor->text[from]);
    memmove(&editor->text[from], &editor->text[to], strlen(&editor->text[to]) + 1);
    editor->at = from;
}

bool line_editor_take(struct line_editor *editor, struct input_event input)
{
    if (input.byte != 0) {
        const char byte = (char)input.byte;
        insert(editor, &byte, 1);
        return true;
    }
    if (input.action == ACTION_YANK) {
        insert(editor, editor->killed, strlen(editor->killed));
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(motions); i++) {
        if (input.action == motions[i].move)
            editor->at = motions[i].reach(editor->text, editor->at);
        else if (input.action == motions[i].erase)
            erase_to(editor, motions[i].reach(editor->text, editor->at), motions[i].keeps);
        else
            continue;
        return true;
    }
    return false;
}

void line_editor_draw(const struct line_editor *editor, struct area line)
{
    char part[PATH_MAX];
    const size_t after = character_after(editor->text, editor->at);
    text_format(part, sizeof part, "%.*s", (int)editor->at, editor->text);
    put_text(&line, STYLE_PLAIN, shown_tail(part, line.width - 2));
    text_format(part, sizeof part, "%.*s", (int)(after - editor->at), &editor->text[editor->at]);
    put_text(&line, STYLE_CHOSEN, text_or(part, " "));
    put_text(&line, STYLE_PLAIN, &editor->text[after]);
}
