#include "util/memory.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARENA_BLOCK_BYTES = 16384 };

struct arena_block {
    struct arena_block *next;
    size_t size, used;
    alignas(8) char bytes[];
};

static void *or_exit(void *memory)
{
    if (memory == NULL) {
        (void)fputs("dmon: out of memory\n", stderr); /* there is nowhere else to say so */
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return or_exit(calloc(MAX(count, 1), size));
}

char *memory_copy_text(const char *text)
{
    return or_exit(strdup(text));
}

void memory_replace_text(char **slot, const char *text)
{
    char *copy = memory_copy_text(text);
    free(*slot);
    *slot = copy;
}

void *memory_grow(void *array, size_t *capacity, size_t wanted, size_t size)
{
    if (array != NULL && wanted <= *capacity)
        return array;
    *capacity = MAX(MAX(wanted, 4), *capacity + *capacity / 2);
    return or_exit(reallocarray(array, *capacity, size));
}

void *arena_take(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    struct arena_block **link = arena->current != NULL ? &arena->current : &arena->first;
    while (*link != NULL && (*link)->size - (*link)->used < size)
        link = &(*link)->next;
    if (*link == NULL) {
        /* With room to spare, or an object that grows a little each time would get a block each
         * time. */
        const size_t room = MAX(size + size / 2, ARENA_BLOCK_BYTES);
        *link = memory_new(1, sizeof **link + room);
        (*link)->size = room;
    }
    struct arena_block *block = *link;
    arena->current = block;
    block->used += size;
    return block->bytes + block->used - size;
}

char *arena_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_take(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

const char *arena_keep(struct arena *arena, const char *text)
{
    return text != NULL && text[0] != '\0' ? arena_text(arena, text, strlen(text)) : NULL;
}

void arena_reset(struct arena *arena)
{
    for (struct arena_block *block = arena->first; block != NULL; block = block->next)
        block->used = 0;
    arena->current = NULL;
}

void arena_free(struct arena *arena)
{
    while (arena->first != NULL) {
        struct arena_block *next = arena->first->next;
        free(arena->first);
        arena->first = next;
    }
    arena->current = NULL;
}
