#include "util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_continuation(char c)
{
    return ((uint8_t)c & 0xc0) == 0x80;
}

static void drop_partial_character(char *text, size_t length)
{
    size_t start = length;
    while (start > 0 && length - start < 3 && is_continuation(text[start - 1]))
        start--;
    uint32_t code = 0;
    if (start > 0 && (uint8_t)text[start - 1] >= 0xc0 && utf8_decode(text + start - 1, &code) == 0)
        text[start - 1] = '\0';
}

void text_copy(char *out, size_t size, const char *text)
{
    const size_t length = strnlen(text, size - 1);
    const bool cut = text[length] != '\0';
    memmove(out, text, length);
    out[length] = '\0';
    if (cut)
        drop_partial_character(out, length);
}

void text_vformat(char *out, size_t size, const char *pattern, va_list arguments)
{
    const int length = vsnprintf(out, size, pattern, arguments);
    if (length < 0)
        out[0] = '\0';
    else if ((size_t)length >= size)
        drop_partial_character(out, size - 1);
}

void text_format(char *out, size_t size, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(out, size, pattern, arguments);
    va_end(arguments);
}

void text_append(char *out, size_t size, const char *pattern, ...)
{
    const size_t used = strlen(out);
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(out + used, size - used, pattern, arguments);
    va_end(arguments);
}

void text_copy_elided(char *out, size_t size, const char *text)
{
    const size_t length = strlen(text);
    if (length < size) {
        text_copy(out, size, text);
        return;
    }
    const size_t head_size = size / 3;
    const char *tail = text + length - (size - head_size - strlen("..."));
    while (is_continuation(*tail))
        tail++;
    text_copy(out, head_size, text);
    text_append(out, size, "...%s", tail);
}

void text_vformat_elided(char *out, size_t size, const char *pattern, va_list arguments)
{
    char *whole = NULL;
    if (vasprintf(&whole, pattern, arguments) < 0) {
        text_copy(out, size, "out of memory");
        return;
    }
    text_copy_elided(out, size, whole);
    free(whole);
}

const char *text_after(const char *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

char *text_trim(char *text)
{
    while (isspace((uint8_t)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((uint8_t)text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

bool text_next_word(const char **cursor, char separator, char *word, size_t size)
{
    const char *start = *cursor;
    if (start == NULL)
        return false;
    while (*start == separator || *start == ' ')
        start++;
    *cursor = strchrnul(start, separator);
    const size_t length = MIN((size_t)(*cursor - start), size - 1);
    memcpy(word, start, length);
    word[length] = '\0';
    return length > 0;
}

bool text_has_word(const char *list, char separator, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = list; at != NULL && length > 0 && (at = strstr(at, word)) != NULL; at++) {
        const char *start = at;
        while (start > list && start[-1] == ' ' && separator != ' ')
            start--;
        if ((start == list || start[-1] == separator) &&
            (at[length] == '\0' || at[length] == separator))
            return true;
    }
    return false;
}

void text_add_new_words(struct buf *list, const char *words)
{
    char word[256];
    while (text_next_word(&words, ' ', word, sizeof word))
        if (!text_has_word(buf_text(list), ' ', word)) {
            buf_separate(list, " ");
            buf_add_text(list, word);
        }
}

size_t utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t lead = (uint8_t)text[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;
    size_t length = 2;
    if (lead >= 0xe0)
        length = lead < 0xf0 ? 3 : 4;
    uint32_t value = lead & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if (!is_continuation(text[i]))
            return 0;
        value = value << 6 | ((uint8_t)text[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return length;
}

void utf8_encode(struct buf *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    uint32_t rest = code < 0x80 ? 0 : 1; /* bytes after the first */
    if (code >= 0x800)
        rest = code < 0x10000 ? 2 : 3;
    buf_add_char(out, (char)(leads[rest] | code >> (6 * rest)));
    for (uint32_t i = rest; i > 0; i--)
        buf_add_char(out, (char)(0x80 | (code >> (6 * (i - 1)) & 0x3f)));
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text != '\0'; text++)
        width += !is_continuation(*text);
    return width;
}

/* C0 and C1 controls, and the characters that break a line or reverse its direction. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_add_visible(struct buf *out, const char *text)
{
    for (;;) {
        size_t length = 0;
        while (text[length] >= ' ' && text[length] <= '~')
            length++;
        buf_add(out, text, length);
        text += length;
        if (*text == '\0')
            return;
        uint32_t code = 0;
        length = utf8_decode(text, &code);
        const bool printable = length > 0 && !is_control(code);
        if (printable)
            buf_add(out, text, length);
        else if (*text == '\n' || *text == '\t')
            buf_add_text(out, *text == '\n' ? "\\n" : "\\t");
        else
            buf_printf(out, "\\x%02x", (uint8_t)*text);
        text += printable ? length : 1;
    }
}

void text_visible(char *out, size_t size, const char *text)
{
    struct buf visible = {0};
    text_add_visible(&visible, text);
    text_copy(out, size, buf_text(&visible));
    buf_free(&visible);
}

void text_add_wrapped(struct buf *out, const char *text, size_t width, size_t indent)
{
    char word[1024];
    size_t used = 0;
    while (text_next_word(&text, ' ', word, sizeof word)) {
        if (used > 0 && used + 1 + text_width(word) > width) {
            buf_add_char(out, '\n');
            buf_repeat(out, ' ', indent);
            used = indent;
        } else if (used > 0) {
            buf_add_char(out, ' ');
            used++;
        }
        text_add_visible(out, word);
        used += text_width(word);
    }
    buf_add_char(out, '\n');
}
