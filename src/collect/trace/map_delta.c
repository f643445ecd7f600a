#include "collect/trace/map_delta.h"

#include <bpf/bpf.h>
#include <errno.h>

enum { BATCH = 64 };

void map_delta_open(struct map_delta *map, int fd, size_t key_size, size_t value_size)
{
    *map = (struct map_delta){.fd = fd,
                              .key_size = key_size,
                              .value_size = value_size,
                              .previous.record_size = value_size};
}

/* The key's bytes in hexadecimal, valid until the next call. */
static const char *name_of_key(struct map_delta *map, const char *key)
{
    static const char digits[] = "0123456789abcdef";
    map->name.length = 0;
    for (size_t i = 0; i < map->key_size; i++) {
        buf_add_char(&map->name, digits[(uint8_t)key[i] >> 4]);
        buf_add_char(&map->name, digits[(uint8_t)key[i] & 15]);
    }
    return buf_text(&map->name);
}

static void visit_entry(struct map_delta *map, const char *key, const char *now,
                        map_delta_visitor *visit, void *context)
{
    void *before = name_map_obtain(&map->previous, name_of_key(map, key), NULL);
    const bool keep = visit(context, key, now, before);
    memcpy(before, now, map->value_size);
    if (keep)
        return;
    if (bpf_map_delete_elem(map->fd, key) == 0)
        memset(before, 0, map->value_size);
}

bool map_delta_read(struct map_delta *map, map_delta_visitor *visit, void *context)
{
    if (map->fd < 0)
        return true;
    char *keys = buf_room(&map->keys, BATCH * map->key_size);
    char *values = buf_room(&map->values, BATCH * map->value_size);
    uint32_t position = 0;
    int result = 0;
    for (bool first = true; result == 0; first = false) {
        uint32_t count = BATCH;
        result = bpf_map_lookup_batch(map->fd, first ? NULL : &position, &position, keys, values,
                                      &count, NULL);
        if (result != 0 && result != -ENOENT) /* ENOENT: these are the last */
            return false;
        for (size_t i = 0; i < count; i++)
            visit_entry(map, keys + i * map->key_size, values + i * map->value_size, visit,
                        context);
    }
    name_map_sweep(&map->previous);
    return true;
}

bool map_drain(int fd, size_t key_size, size_t value_size, map_drain_visitor *visit, void *context)
{
    static struct buf key_room; /* kept, so that a sample allocates nothing */
    static struct buf value_room;
    char *keys = buf_room(&key_room, BATCH * key_size);
    char *values = buf_room(&value_room, BATCH * value_size);
    uint32_t position = 0;
    int result = fd >= 0 ? 0 : -ENOENT;
    for (bool first = true; result == 0; first = false) {
        uint32_t count = BATCH;
        result = bpf_map_lookup_and_delete_batch(fd, first ? NULL : &position, &position, keys,
                                                 values, &count, NULL);
        for (size_t i = 0; (result == 0 || result == -ENOENT) && i < count; i++)
            visit(context, keys + i * key_size, values + i * value_size);
    }
    return result == -ENOENT; /* those were the last */
}

void map_delta_close(struct map_delta *map)
{
    name_map_clear(&map->previous);
    buf_free(&map->keys);
    buf_free(&map->values);
    buf_free(&map->name);
}
