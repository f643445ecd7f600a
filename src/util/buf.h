/* A growing byte buffer. A zeroed one is empty; its owner calls buf_free. */
#pragma once

#include <string.h>

#include "util/base.h"

struct buf {
    char *bytes;
    size_t length, capacity;
};

void buf_grow(struct buf *buf, size_t extra);

/* Returns room for `extra` bytes and a terminator. The caller adds what it used to `length`. */
static inline char *buf_room(struct buf *buf, size_t extra)
{
    if (buf->bytes == NULL || buf->capacity - buf->length <= extra)
        buf_grow(buf, extra);
    return buf->bytes + buf->length;
}

static inline void buf_add_char(struct buf *buf, char c)
{
    *buf_room(buf, 1) = c;
    buf->length++;
}

static inline void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    if (length > 0)
        memcpy(buf_room(buf, length), bytes, length);
    buf->length += length;
}

static inline void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_repeat(struct buf *buf, char c, size_t count);
void buf_printf(struct buf *buf, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Adds the separator unless the buffer is empty. */
void buf_separate(struct buf *buf, const char *separator);
/* The contents as a string, valid until the next change. */
char *buf_text(struct buf *buf);
void buf_drop_front(struct buf *buf, size_t length);
void buf_free(struct buf *buf);
