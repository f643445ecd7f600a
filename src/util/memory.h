/* Allocation that does not return NULL. Running out of memory is the one error that does not travel
 * up as a value: it exits, and an exit handler restores the terminal. */
#pragma once

#include "util/base.h"

/* Zeroed. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_copy_text(const char *text) __attribute__((returns_nonnull));
/* Frees *slot and puts a copy of the text there. */
void memory_replace_text(char **slot, const char *text);
/* Returns the array with room for `wanted` items. New items are not zeroed. */
void *memory_grow(void *array, size_t *capacity, size_t wanted, size_t size)
    __attribute__((returns_nonnull));

/* Gives the address of one more item at the end of a growing array. */
#define ARRAY_PUSH(array, count, capacity) \
    ((array) = memory_grow(array, &(capacity), (count) + 1, sizeof *(array)), &(array)[(count)++])

/* Many small objects that are freed together, and whose addresses stay valid until then. */
struct arena {
    struct arena_block *first, *current;
};

void *arena_take(struct arena *arena, size_t size) __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *text, size_t length);
/* NULL for a text that is NULL or empty. */
const char *arena_keep(struct arena *arena, const char *text);
/* Forgets the objects and keeps the memory. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
