/* Records by name, in the order of their arrival. The map owns them, and their addresses do
 * not change. Asking in the same order as last time, as each sample does, needs no hashing. */
#pragma once

#include "util/base.h"

struct name_map {
    size_t record_size;
    void (*release)(void *record); /* optional */
    struct name_map_node **order, **buckets;
    size_t count, capacity, bucket_count, expected;
};

#define NAME_MAP_OF(type, release_record) \
    ((struct name_map){.record_size = sizeof(type), .release = (release_record)})

void *name_map_find(const struct name_map *map, const char *name);
/* Finds the record or adds a zeroed one, and saves it from the next sweep. `added` may be NULL. */
void *name_map_obtain(struct name_map *map, const char *name, bool *added)
    __attribute__((returns_nonnull));
/* Drops the records that were not obtained since the last sweep. */
void name_map_sweep(struct name_map *map);
/* Drops the records for which it is false, whatever was obtained. It must add none. */
void name_map_keep_if(struct name_map *map, bool (*keeps)(void *context, void *record),
                      void *context);
void *name_map_at(const struct name_map *map, size_t index) __attribute__((returns_nonnull));
const char *name_map_name(const void *record);
/* Leaves it empty and usable. */
void name_map_clear(struct name_map *map);
