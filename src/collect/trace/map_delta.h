/* What a hash map has gained since the last time: each entry beside what it was, or all of them as
 * the map is emptied. */
#pragma once

#include "util/buf.h"
#include "util/name_map.h"

struct map_delta {
    int fd;
    size_t key_size, value_size; /* for a map with a value per CPU, of them all */
    struct name_map previous;
    struct buf keys, values, name;
};

/* `before` is all zeros for a new entry. Returning false deletes the entry from the map. */
typedef bool map_delta_visitor(void *context, const void *key, const void *now, const void *before);

void map_delta_open(struct map_delta *map, int fd, size_t key_size, size_t value_size);
/* False if the map could not be read to its end. One with a negative `fd` is empty. */
bool map_delta_read(struct map_delta *map, map_delta_visitor *visit, void *context);
void map_delta_close(struct map_delta *map);

/* Takes each entry out. An event that is being added at that very moment can be lost. */
typedef void map_drain_visitor(void *context, const void *key, const void *value);
bool map_drain(int fd, size_t key_size, size_t value_size, map_drain_visitor *visit, void *context);
