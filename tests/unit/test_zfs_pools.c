/* The reader of a pool's description, on what ZFS itself never sends. tests/zfs has the real thing.
 */
#include "unit.h"

#include <stdlib.h>

#include "collect/block/zfs_pools.h"

enum { TEXT = 9, NUMBERS = 16, LIST = 19, LISTS = 20, OFFLINE = 2, HEALTHY = 7 };

static void add_entry(struct buf *out, const char *name, uint32_t kind, uint32_t count,
                      const void *value, size_t value_size)
{
    const size_t name_size = strlen(name) + 1;
    const size_t name_room = (name_size + 7) / 8 * 8;
    const size_t value_room = (value_size + 7) / 8 * 8;
    const uint32_t size = (uint32_t)(16 + name_room + value_room);
    buf_add(out, &size, sizeof size);
    buf_add(out, (uint16_t[]){(uint16_t)name_size, 0}, 4);
    buf_add(out, (uint32_t[]){count, kind}, 8);
    buf_add(out, name, name_size);
    buf_repeat(out, '\0', name_room - name_size);
    buf_add(out, value, value_size);
    buf_repeat(out, '\0', value_room - value_size);
}

static void end_list(struct buf *out)
{
    buf_repeat(out, '\0', 4);
}

static void add_member(struct buf *out, const char *type, const char *path, uint64_t state)
{
    add_entry(out, "type", TEXT, 1, type, strlen(type) + 1);
    add_entry(out, "path", TEXT, 1, path, strlen(path) + 1);
    add_entry(out, "vdev_stats", NUMBERS, 2, (uint64_t[]){0, state}, 16);
    end_list(out);
}

static struct buf described_pool(void)
{
    struct buf out = {0};
    buf_repeat(&out, '\0', 12);
    add_entry(&out, "vdev_tree", LIST, 1, "", 0);
    add_entry(&out, "children", LISTS, 3, "", 0);
    add_member(&out, "disk", "/dev/a", HEALTHY);
    add_member(&out, "disk", "/dev/offline", OFFLINE);
    add_member(&out, "file", "/file", HEALTHY);
    add_entry(&out, "spares", LISTS, 1, "", 0);
    add_member(&out, "disk", "/dev/spare", HEALTHY);
    add_entry(&out, "l2cache", LISTS, 1, "", 0);
    add_member(&out, "disk", "/dev/b", HEALTHY);
    end_list(&out);
    end_list(&out);
    return out;
}

/* On a copy of the exact size, so that the sanitizers see a read past its end. */
static bool parses(const char *bytes, size_t length)
{
    struct buf paths = {0};
    char *copy = malloc(MAX(length, 1));
    assert_non_null(copy);
    memcpy(copy, bytes, length);
    const bool parsed = zfs_pools_parse(copy, length, &paths);
    free(copy);
    buf_free(&paths);
    return parsed;
}

TEST(only_disks_in_use_are_listed)
{
    static const char expected[] = "/dev/a\0/dev/b";
    struct buf pool = described_pool();
    struct buf paths = {0};
    assert_true(zfs_pools_parse(pool.bytes, pool.length, &paths));
    assert_int_equal(paths.length, sizeof expected);
    assert_memory_equal(paths.bytes, expected, sizeof expected);
    buf_free(&paths);
    buf_free(&pool);
}

TEST(a_description_that_is_cut_anywhere_is_refused)
{
    struct buf pool = described_pool();
    for (size_t length = 0; length < pool.length; length++)
        assert_false(parses(pool.bytes, length));
    buf_free(&pool);
}

TEST(another_encoding_and_wild_sizes_are_refused)
{
    /* The encoding, and a byte each of the first entry's size and of its name's. */
    static const size_t places[] = {0, 14, 17};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct buf pool = described_pool();
        pool.bytes[places[i]] = 0x7f;
        assert_false(parses(pool.bytes, pool.length));
        buf_free(&pool);
    }
}

TEST(lists_nested_too_deeply_are_refused)
{
    enum { DEPTH = 1000 };
    struct buf pool = {0};
    buf_repeat(&pool, '\0', 12);
    for (int i = 0; i < DEPTH; i++)
        add_entry(&pool, "children", LISTS, 1, "", 0);
    for (int i = 0; i <= DEPTH; i++)
        end_list(&pool);
    assert_false(parses(pool.bytes, pool.length));
    buf_free(&pool);
}

int main(void)
{
    const struct CMUnitTest zfs_pools[] = {
        cmocka_unit_test(only_disks_in_use_are_listed),
        cmocka_unit_test(a_description_that_is_cut_anywhere_is_refused),
        cmocka_unit_test(another_encoding_and_wild_sizes_are_refused),
        cmocka_unit_test(lists_nested_too_deeply_are_refused),
    };
    return cmocka_run_group_tests(zfs_pools, NULL, NULL);
}
