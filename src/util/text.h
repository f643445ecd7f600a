/* Strings in fixed arrays, and text from outside made safe to show. What does not fit is cut at a
 * character boundary. */
#pragma once

#include <stdarg.h>

#include "util/buf.h"

void text_copy(char *out, size_t size, const char *text);
void text_format(char *out, size_t size, const char *pattern, ...) PRINTF_LIKE(3, 4);
void text_vformat(char *out, size_t size, const char *pattern, va_list arguments) PRINTF_LIKE(3, 0);
void text_append(char *out, size_t size, const char *pattern, ...) PRINTF_LIKE(3, 4);

/* For a message, whose cause comes last: what does not fit goes from the middle, and "..." says so.
 */
void text_copy_elided(char *out, size_t size, const char *text);
void text_vformat_elided(char *out, size_t size, const char *pattern, va_list arguments)
    PRINTF_LIKE(3, 0);

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool text_empty(const char *text)
{
    return text == NULL || text[0] == '\0';
}

static inline const char *text_or(const char *text, const char *fallback)
{
    return text_empty(text) ? fallback : text;
}

/* FNV-1a. */
static inline uint32_t text_hash(const char *text)
{
    uint32_t hash = 2166136261U;
    for (; *text != '\0'; text++)
        hash = (hash ^ (uint8_t)*text) * 16777619U;
    return hash;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* Removes white space from both ends, in place. */
char *text_trim(char *text);
/* Copies the next word of a list into `word` and moves the cursor past it. */
bool text_next_word(const char **cursor, char separator, char *word, size_t size);
bool text_has_word(const char *list, char separator, const char *word);
/* Adds those of the words that the list lacks. Both have spaces between their words. */
void text_add_new_words(struct buf *list, const char *words);

/* Decodes one UTF-8 character and returns its length, or 0 if the bytes are not valid. */
size_t utf8_decode(const char *text, uint32_t *code);
void utf8_encode(struct buf *out, uint32_t code);
/* Characters, not bytes. */
size_t text_width(const char *text);

/* Control characters and invalid UTF-8 become \n, \t or \xNN. Doing it twice changes nothing. */
void text_add_visible(struct buf *out, const char *text);
void text_visible(char *out, size_t size, const char *text);
/* Adds the text as lines of at most `width` characters, each but the first after `indent` spaces.
 */
void text_add_wrapped(struct buf *out, const char *text, size_t width, size_t indent);
