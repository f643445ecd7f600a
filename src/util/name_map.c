#include "util/name_map.h"

#include <stdalign.h>
#include <stdlib.h>

#include "util/memory.h"
#include "util/text.h"

struct name_map_node {
    struct name_map_node *next;
    const char *name; /* stored after the record */
    size_t index;
    bool touched;
    alignas(16) char record[];
};

static struct name_map_node **bucket_of(const struct name_map *map, const char *name)
{
    return &map->buckets[text_hash(name) & (map->bucket_count - 1)];
}

static struct name_map_node *find_node(const struct name_map *map, const char *name)
{
    if (map->count == 0)
        return NULL;
    struct name_map_node *node = *bucket_of(map, name);
    while (node != NULL && !text_equal(node->name, name))
        node = node->next;
    return node;
}

static void link_node(struct name_map *map, struct name_map_node *node)
{
    struct name_map_node **bucket = bucket_of(map, node->name);
    node->next = *bucket;
    *bucket = node;
}

static struct name_map_node *add_node(struct name_map *map, const char *name)
{
    if (map->count >= map->bucket_count) {
        free(map->buckets);
        map->bucket_count = MAX(16, map->bucket_count * 2);
        map->buckets = memory_new(map->bucket_count, sizeof(void *));
        for (size_t i = 0; i < map->count; i++)
            link_node(map, map->order[i]);
    }
    const size_t name_size = strlen(name) + 1;
    struct name_map_node *node = memory_new(1, sizeof *node + map->record_size + name_size);
    node->name = memcpy(node->record + map->record_size, name, name_size);
    node->index = map->count++;
    map->order = memory_grow(map->order, &map->capacity, map->count, sizeof(void *));
    map->order[node->index] = node;
    link_node(map, node);
    return node;
}

void *name_map_find(const struct name_map *map, const char *name)
{
    struct name_map_node *node = find_node(map, name);
    return node != NULL ? node->record : NULL;
}

void *name_map_obtain(struct name_map *map, const char *name, bool *added)
{
    const size_t guess = map->expected < map->count ? map->expected : 0;
    struct name_map_node *node = map->count > 0 ? map->order[guess] : NULL;
    if (node == NULL || !text_equal(node->name, name))
        node = find_node(map, name);
    if (added != NULL)
        *added = node == NULL;
    if (node == NULL)
        node = add_node(map, name);
    map->expected = node->index + 1;
    node->touched = true;
    return node->record;
}

static void drop_node(struct name_map *map, struct name_map_node *node)
{
    struct name_map_node **link = bucket_of(map, node->name);
    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    if (map->release != NULL)
        map->release(node->record);
    free(node);
}

void name_map_keep_if(struct name_map *map, bool (*keeps)(void *context, void *record),
                      void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++) {
        struct name_map_node *node = map->order[i];
        if (keeps(context, node->record)) {
            node->touched = false;
            node->index = kept;
            map->order[kept++] = node;
        } else {
            drop_node(map, node);
        }
    }
    map->count = kept;
}

static bool was_obtained(void *context, void *record)
{
    (void)context;
    const void *node = (const char *)record - offsetof(struct name_map_node, record);
    return ((const struct name_map_node *)node)->touched;
}

void name_map_sweep(struct name_map *map)
{
    name_map_keep_if(map, was_obtained, NULL);
}

void *name_map_at(const struct name_map *map, size_t index)
{
    return map->order[index]->record;
}

const char *name_map_name(const void *record)
{
    const void *node = (const char *)record - offsetof(struct name_map_node, record);
    return ((const struct name_map_node *)node)->name;
}

void name_map_clear(struct name_map *map)
{
    for (size_t i = 0; i < map->count; i++)
        drop_node(map, map->order[i]);
    free(map->order);
    free(map->buckets);
    *map = (struct name_map){.record_size = map->record_size, .release = map->release};
}
