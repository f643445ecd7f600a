#include "util/name_map.h"

#include <stdalign.h>
#include <stdlib.h>

#include "util/memory.h"
#include "util/text.h"

struct registry_node {
    struct registry_node *next;
    const char *name; /* stored after the record */
    size_t index;
    bool touched;
    alignas(16) char record[];
};

static struct registry_node **bucket_of(const struct registry *registry, const char *name)
{
    return &registry->buckets[text_hash(name) & (registry->bucket_count - 1)];
}

static struct registry_node *find_node(const struct registry *registry, const char *name)
{
    if (registry->count == 0)
        return NULL;
    struct registry_node *node = *bucket_of(registry, name);
    while (node != NULL && !text_equal(node->name, name))
        node = node->next;
    return node;
}

static void link_node(struct registry *registry, struct registry_node *node)
{
    struct registry_node **bucket = bucket_of(registry, node->name);
    node->next = *bucket;
    *bucket = node;
}

static struct registry_node *add_node(struct registry *registry, const char *name)
{
    if (registry->count >= registry->bucket_count) {
        free(registry->buckets);
        registry->bucket_count = MAX(16, registry->bucket_count * 2);
        registry->buckets = memory_new(registry->bucket_count, sizeof(void *));
        for (size_t i = 0; i < registry->count; i++)
            link_node(registry, registry->order[i]);
    }
    const size_t name_size = strlen(name) + 1;
    struct registry_node *node = memory_new(1, sizeof *node + registry->record_size + name_size);
    node->name = memcpy(node->record + registry->record_size, name, name_size);
    node->index = registry->count++;
    registry->order =
        memory_grow(registry->order, &registry->capacity, registry->count, sizeof(void *));
    registry->order[node->index] = node;
    link_node(registry, node);
    return node;
}

void *registry_find(const struct registry *registry, const char *name)
{
    struct registry_node *node = find_node(registry, name);
    return node != NULL ? node->record : NULL;
}

void *registry_obtain(struct registry *registry, const char *name, bool *added)
{
    const size_t guess = registry->expected < registry->count ? registry->expected : 0;
    struct registry_node *node = registry->count > 0 ? registry->order[guess] : NULL;
    if (node == NULL || !text_equal(node->name, name))
        node = find_node(registry, name);
    if (added != NULL)
        *added = node == NULL;
    if (node == NULL)
        node = add_node(registry, name);
    registry->expected = node->index + 1;
    node->touched = true;
    return node->record;
}

static void drop_node(struct registry *registry, struct registry_node *node)
{
    struct registry_node **link = bucket_of(registry, node->name);
    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    if (registry->release != NULL)
        registry->release(node->record);
    free(node);
}

void registry_sweep(struct registry *registry)
{
    size_t kept = 0;
    for (size_t i = 0; i < registry->count; i++) {
        struct registry_node *node = registry->order[i];
        if (node->touched) {
            node->touched = false;
            node->index = kept;
            registry->order[kept++] = node;
        } else {
            drop_node(registry, node);
        }
    }
    registry->count = kept;
}

void *registry_at(const struct registry *registry, size_t index)
{
    return registry->order[index]->record;
}

const char *registry_name(const void *record)
{
    const void *node = (const char *)record - offsetof(struct registry_node, record);
    return ((const struct registry_node *)node)->name;
}

void registry_clear(struct registry *registry)
{
    for (size_t i = 0; i < registry->count; i++)
        drop_node(registry, registry->order[i]);
    free(registry->order);
    free(registry->buckets);
    *registry =
        (struct registry){.record_size = registry->record_size, .release = registry->release};
}
