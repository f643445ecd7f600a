/* Turns counters that are known by a key into how much they have grown. */
#pragma once

#include "util/name_map.h"

/* A zeroed one is ready. Every key of it has the same number of counters. */
struct counter_memory {
    struct name_map last;
};

/* Remembers the values, and replaces each with its growth. That is unknown for a new key, and for
 * a counter that has fallen. */
void counter_memory_subtract(struct counter_memory *memory, const char *key, double *values,
                             size_t count);
bool counter_memory_has(const struct counter_memory *memory, const char *key);
/* Forgets the keys that have not come since the last sweep. */
void counter_memory_sweep(struct counter_memory *memory);
void counter_memory_free(struct counter_memory *memory);
