#include "util/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/memory.h"

void buf_grow(struct buf *buf, size_t extra)
{
    buf->bytes = memory_grow(buf->bytes, &buf->capacity, MAX(buf->length + extra + 1, 64), 1);
}

void buf_repeat(struct buf *buf, char c, size_t count)
{
    memset(buf_room(buf, count), c, count);
    buf->length += count;
}

void buf_printf(struct buf *buf, const char *pattern, ...)
{
    for (size_t room = 128;;) {
        va_list arguments;
        va_start(arguments, pattern);
        const int length = vsnprintf(buf_room(buf, room), room + 1, pattern, arguments);
        va_end(arguments);
        if (length < 0)
            return;
        if ((size_t)length <= room) {
            buf->length += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

void buf_separate(struct buf *buf, const char *separator)
{
    if (buf->length > 0)
        buf_add_text(buf, separator);
}

char *buf_text(struct buf *buf)
{
    *buf_room(buf, 0) = '\0';
    return buf->bytes;
}

void buf_drop_front(struct buf *buf, size_t length)
{
    buf->length -= length;
    if (buf->length > 0 && length > 0)
        memmove(buf->bytes, buf->bytes + length, buf->length);
}

void buf_free(struct buf *buf)
{
    free(buf->bytes);
    *buf = (struct buf){0};
}
