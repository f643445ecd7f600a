/* Records by name, in the order of their arrival. The registry owns them, and their addresses do
 * not change. Asking in the same order as last time, as each sample does, needs no hashing. */
#pragma once

#include "util/base.h"

struct registry {
    size_t record_size;
    void (*release)(void *record); /* optional */
    struct registry_node **order, **buckets;
    size_t count, capacity, bucket_count, expected;
};

#define REGISTRY_OF(type, release_record) \
    ((struct registry){.record_size = sizeof(type), .release = (release_record)})

void *registry_find(const struct registry *registry, const char *name);
/* Finds the record or adds a zeroed one, and saves it from the next sweep. `added` may be NULL. */
void *registry_obtain(struct registry *registry, const char *name, bool *added)
    __attribute__((returns_nonnull));
/* Drops the records that were not obtained since the last sweep. */
void registry_sweep(struct registry *registry);
void *registry_at(const struct registry *registry, size_t index) __attribute__((returns_nonnull));
const char *registry_name(const void *record);
/* Leaves it empty and usable. */
void registry_clear(struct registry *registry);
