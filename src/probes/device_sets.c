#include "probes/device_sets.h"

#include <limits.h>

#include "collect/block/diskstats.h"
#include "collect/block/mounts.h"
#include "collect/block/nfs.h"
#include "collect/block/stack.h"
#include "util/text.h"

bool device_counters_read(const struct sysroot *root, const char *device, struct counters *counters)
{
    if (device_type_by_name(device) == TYPE_NFS)
        return nfs_read_one(root, device, counters, NULL);
    return diskstats_read_one(root, device, counters);
}

/* False if the device keeps no counters. */
static bool add_counting(const struct sysroot *root, const char *device, struct name_map *set)
{
    char disk[DEVICE_NAME_MAX];
    struct counters counters;
    struct buf paths = {0};
    stack_whole_disk(root, device, disk);
    if (!device_counters_read(root, disk, &counters))
        return false;
    /* An NVMe head counts no flushes, and on older kernels nothing at all; its paths do. */
    const bool is_head = stack_describe(root, disk, &paths) == TYPE_DISK && paths.length > 0;
    const char *names = is_head ? buf_text(&paths) : disk;
    bool counting = true;
    for (char name[DEVICE_NAME_MAX]; text_next_word(&names, ' ', name, sizeof name);) {
        name_map_obtain(set, name, NULL);
        counting &= !stack_counters_are_off(root, name);
    }
    buf_free(&paths);
    return counting;
}

/* Adds the devices under the loop device's file to those that have yet to be looked at. */
static void look_behind_loop(struct device_sets *sets, const struct sysroot *root, const char *loop,
                             struct name_map *reached)
{
    char file[PATH_MAX];
    struct mounts mounts = {0};
    if (!sysfs_text(root, loop, "loop/backing_file", file, sizeof file))
        return;
    mounts_load(&mounts, root);
    const struct mount *mount = mounts_of_path(&mounts, file);
    const char *node = text_after(file, "/dev/");
    if (node != NULL && sysfs_has(root, node, "stat"))
        stack_add_with_parents(root, node, reached);
    else if (text_after(file, "/memfd:") != NULL ||
             (mount != NULL && is_memory_filesystem(mount->type)))
        text_format(sets->in_memory, sizeof sets->in_memory, "the backing file of %s is in memory",
                    loop);
    else if (mount != NULL)
        stack_add_with_parents(root, mount->devices, reached);
    if (sysfs_number(root, loop, "loop/dio") == 0)
        text_copy(sets->through_cache, sizeof sets->through_cache, loop);
    mounts_free(&mounts);
}

/* Follows the stack to its end, through loop devices' files too. */
static void find_memory_and_limits(struct device_sets *sets, const struct target *target)
{
    const struct sysroot *root = &target->root;
    struct name_map *reached = &sets->reached;
    stack_add_with_parents(root, target->devices, reached);
    for (size_t i = 0; i < reached->count; i++) {
        const char *name = name_map_name(name_map_at(reached, i));
        struct buf parents = {0};
        const enum device_type type = stack_describe_linked(root, name, &parents);
        if (type == TYPE_RAM || text_after(name, "nullb") != NULL)
            text_format(sets->in_memory, sizeof sets->in_memory, "%s is memory", name);
        else if (type == TYPE_DM && parents.length == 0)
            text_format(sets->in_memory, sizeof sets->in_memory, "%s stands on no device", name);
        else if (type == TYPE_OTHER && text_after(name, "zd") != NULL)
            sets->on_zfs_volume = true;
        else if (type == TYPE_LOOP)
            look_behind_loop(sets, root, name, reached);
        buf_free(&parents);
    }
    own_limits_find(root, reached, &sets->limits);
}

/* A disk's partitions lie in its directory, and a device's users in "holders". */
static void add_neighbours(const struct sysroot *root, const char *device,
                           const struct name_map *stack, struct name_map *beside)
{
    struct buf names = {0};
    char name[DEVICE_NAME_MAX];
    stack_list(root, device, "", &names);
    for (const char *at = buf_text(&names); text_next_word(&at, ' ', name, sizeof name);)
        if (text_after(name, device) != NULL && name_map_find(stack, name) == NULL)
            name_map_obtain(beside, name, NULL);
    names.length = 0;
    stack_list(root, device, "holders", &names);
    for (const char *at = buf_text(&names); text_next_word(&at, ' ', name, sizeof name);)
        if (name_map_find(stack, name) == NULL)
            name_map_obtain(beside, name, NULL);
    buf_free(&names);
}

static void find_below(struct device_sets *sets, const struct target *target)
{
    const struct sysroot *root = &target->root;
    struct name_map stack = {0};
    bool stacked = false;
    bool counting = true;
    stack_add_with_parents(root, target->devices, &stack);
    for (size_t i = 0; i < stack.count; i++) {
        const char *name = name_map_name(name_map_at(&stack, i));
        struct buf parents = {0};
        const enum device_type type = stack_describe_linked(root, name, &parents);
        if (type == TYPE_MD)
            name_map_obtain(&sets->arrays, name, NULL);
        if (parents.length == 0)
            counting &= add_counting(root, name, &sets->sets[SET_BOTTOM]);
        stacked |= type != TYPE_PART && parents.length > 0;
        add_neighbours(root, name, &stack, &sets->sets[SET_BESIDE]);
        buf_free(&parents);
    }
    if (!stacked || !counting)
        name_map_clear(&sets->sets[SET_BOTTOM]);
    name_map_clear(&stack);
}

void device_sets_find(struct device_sets *sets, const struct target *target)
{
    struct name_map *own = &sets->sets[SET_OWN];
    char device[DEVICE_NAME_MAX];
    bool counting = true;
    *sets = (struct device_sets){.counts_flushes = true};
    for (const char *at = target->devices; text_next_word(&at, ' ', device, sizeof device);)
        counting &= add_counting(&target->root, device, own);
    if (!counting)
        name_map_clear(own);
    for (size_t i = 0; i < own->count; i++)
        sets->counts_flushes &= sysfs_has(&target->root, name_map_name(name_map_at(own, i)), "mq");
    sets->on_nfs = device_type_by_name(target->disk) == TYPE_NFS;
    find_below(sets, target);
    find_memory_and_limits(sets, target);
    if (target->in_memory)
        text_copy(sets->in_memory, sizeof sets->in_memory, "the target is in memory (tmpfs)");
}

const char *device_sets_busy_array(const struct device_sets *sets, const struct sysroot *root,
                                   char action[32])
{
    for (size_t i = 0; i < sets->arrays.count; i++) {
        const char *array = name_map_name(name_map_at(&sets->arrays, i));
        if (sysfs_text(root, array, "md/sync_action", action, 32) &&
            !text_has_word("idle frozen", ' ', action))
            return array;
    }
    return NULL;
}

void device_sets_free(struct device_sets *sets)
{
    for (size_t i = 0; i < DEVICE_SETS; i++)
        name_map_clear(&sets->sets[i]);
    name_map_clear(&sets->reached);
    name_map_clear(&sets->arrays);
}
