#include "collect/block/inventory.h"

#include <stdlib.h>

#include "collect/block/stack.h"
#include "util/io.h"
#include "util/text.h"

/* Settings change without an event. Those of idle devices are read again in turn: all of them in a
 * minute, and at least one a second. */
#define REFRESH_SECONDS 60.0

struct item {
    struct device_info info;
    struct identity *identity;
    char disk[DEVICE_NAME_MAX];   /* itself, unless it is a partition */
    char btrfs[BTRFS_FOLDER_MAX]; /* its folder, or "" */
    uint64_t completions;
    uint32_t major, minor;
    bool has_stack, has_label, has_read_ahead, has_iostats, was_read, was_moving;
    bool has_members;    /* now or earlier; they can change with no event */
    bool had_iostats_on; /* so a 0 there is someone's choice, and no default */
};

static void release_item(void *record)
{
    struct item *item = record;
    device_info_release(&item->info);
    free(item->identity);
}

static void release_paths(void *record)
{
    buf_free(record);
}

static void forget(struct item *item)
{
    free(item->identity);
    item->identity = NULL;
    item->has_stack = item->has_label = item->has_read_ahead = item->has_iostats = false;
}

void inventory_open(struct inventory *inventory, const struct sysroot *root)
{
    *inventory = (struct inventory){.root = root};
    inventory->devices = NAME_MAP_OF(struct item, release_item);
    inventory->paths = NAME_MAP_OF(struct buf, release_paths);
    hotplug_open(&inventory->hotplug, root);
    inventory->mounts_watch = mounts_open_watch(root);
}

void inventory_close(struct inventory *inventory)
{
    name_map_clear(&inventory->devices);
    name_map_clear(&inventory->paths);
    hotplug_close(&inventory->hotplug);
    mounts_free(&inventory->mounts);
    buf_free(&inventory->parents);
    io_close(&inventory->mounts_watch);
}

/* An array's members change with no event for the array, and a head's paths with none for it. */
static void forget_stacks(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->devices.count; i++) {
        struct item *item = name_map_at(&inventory->devices, i);
        if (item->has_members)
            item->has_stack = false;
    }
}

void inventory_take_hotplug(struct inventory *inventory)
{
    bool any = false;
    for (struct hotplug_event event; hotplug_next(&inventory->hotplug, &event); any = true) {
        struct item *item = name_map_find(&inventory->devices, event.device);
        if (item != NULL) {
            forget(item);
            if (event.removed)
                item->info.incarnation++;
        }
        for (size_t i = 0; event.device[0] == '\0' && i < inventory->devices.count; i++)
            forget(name_map_at(&inventory->devices, i));
    }
    if (any)
        forget_stacks(inventory);
}

void inventory_take_mount_change(struct inventory *inventory)
{
    inventory->mounts_loaded = false;
    for (size_t i = 0; i < inventory->devices.count; i++)
        ((struct item *)name_map_at(&inventory->devices, i))->has_label = false;
}

const struct mounts *inventory_mounts(struct inventory *inventory)
{
    if (!inventory->mounts_loaded)
        mounts_load(&inventory->mounts, inventory->root);
    inventory->mounts_loaded = true;
    return &inventory->mounts;
}

static void read_stack(struct inventory *inventory, struct item *item, const char *name)
{
    inventory->parents.length = 0;
    item->info.type = stack_describe_linked(inventory->root, name, &inventory->parents);
    struct buf *paths = name_map_find(&inventory->paths, name);
    if (paths != NULL)
        buf_add_text(&inventory->parents, buf_text(paths));
    /* A sysroot may be a copy of some files only, so there a missing directory proves nothing. */
    item->info.queue =
        inventory->root->own && sysfs_has(inventory->root, name, "") ? QUEUE_ABSENT : QUEUE_UNSEEN;
    if (sysfs_has(inventory->root, name, "mq"))
        item->info.queue = QUEUE_PRESENT;
    const char *parents = buf_text(&inventory->parents);
    device_info_set(&item->info.parents, parents);
    text_copy(item->disk, sizeof item->disk, item->info.type == TYPE_PART ? parents : name);
    item->info.empty = sysfs_number(inventory->root, name, "size") == 0;
    item->has_members |= item->info.type != TYPE_PART && parents[0] != '\0';
    item->has_stack = true;
}

static void read_label(struct inventory *inventory, struct item *item, const char *name)
{
    if (item->identity == NULL) {
        item->identity = memory_new(1, sizeof *item->identity);
        if (!item->info.empty)
            identity_read(&inventory->hotplug, inventory->root, name, item->identity);
    }
    char mapper[256] = "";
    if (item->info.type == TYPE_DM)
        sysfs_text(inventory->root, name, "dm/name", mapper, sizeof mapper);
    const struct mount *mount = mounts_of_device(inventory_mounts(inventory), name);
    device_info_set(&item->info.mount, mount != NULL ? mount->target : NULL);
    device_info_set(&item->info.label,
                    text_or(mapper, mount != NULL ? mount->target : item->identity->model));
    device_info_set(&item->info.id, item->identity->id);
    item->has_label = true;
}

static void read_iostats(const struct inventory *inventory, struct item *item)
{
    const double setting = sysfs_number(inventory->root, item->disk, "queue/iostats");
    item->had_iostats_on |= setting > 0 && item->info.type != TYPE_RAM;
    item->info.uncounted =
        setting == 0 && !item->info.empty &&
        (item->had_iostats_on || stack_counters_are_off(inventory->root, item->disk));
    item->has_iostats = true;
}

static bool is_on_disk(const char *device, const char *disk)
{
    const char *rest = text_after(device, disk);
    if (rest == NULL || rest == device)
        return false;
    return *rest == '\0' || (is_digit(rest[-1]) ? *rest == 'p' : is_digit(*rest));
}

/* A disk's row can miss what its partitions have in flight, so each is asked. They follow it. */
static bool is_queue_empty(const struct snapshot *snapshot, size_t place, const char *disk)
{
    const struct reading *readings = snapshot->readings;
    uint32_t in_flight = readings[place].counters.in_flight;
    for (size_t i = place; i > 0 && is_on_disk(readings[i - 1].name, disk); i--)
        in_flight |= readings[i - 1].counters.in_flight;
    for (size_t i = place + 1; i < snapshot->count && is_on_disk(readings[i].name, disk); i++)
        in_flight |= readings[i].counters.in_flight;
    return in_flight == 0;
}

static void read_settings(const struct inventory *inventory, struct item *item,
                          const struct snapshot *snapshot, size_t place, uint64_t needs)
{
    const struct counters *counters = &snapshot->readings[place].counters;
    const uint64_t completions = counters->op[OP_READ].requests + counters->op[OP_WRITE].requests;
    const bool moving = completions != item->completions;
    /* Counters that stop may have been frozen. The queue's attributes are left alone while requests
     * are in flight, when a hang could hold their lock. */
    if (item->was_moving && !moving)
        item->has_iostats = false;
    if (!item->has_iostats && is_queue_empty(snapshot, place, item->disk))
        read_iostats(inventory, item);
    if (moving && item->was_read)
        item->info.uncounted = false;
    if ((needs & NEED_READ_AHEAD) != 0 && (moving || !item->has_read_ahead)) {
        item->info.read_ahead_kib = sysfs_number(inventory->root, item->disk, "bdi/read_ahead_kb");
        if (!known(item->info.read_ahead_kib) && is_queue_empty(snapshot, place, item->disk))
            item->info.read_ahead_kib =
                sysfs_number(inventory->root, item->disk, "queue/read_ahead_kb");
        if (!item->has_read_ahead)
            mounts_find_btrfs(inventory->root, name_map_name(item), item->btrfs);
        if (item->btrfs[0] != '\0')
            item->info.read_ahead_kib = mounts_btrfs_read_ahead_kib(inventory->root, item->btrfs);
        item->has_read_ahead = true;
    }
    if (item->info.empty && moving)
        item->info.empty = sysfs_number(inventory->root, name_map_name(item), "size") == 0;
    item->completions = completions;
    item->was_moving = moving;
    item->was_read = true;
}

static void refresh_some(struct inventory *inventory, int64_t now_ns)
{
    const double count = (double)inventory->devices.count;
    const double per_second = max_known(1, count / REFRESH_SECONDS);
    inventory->refreshes_due += seconds_of(now_ns - inventory->last_ns) * per_second;
    inventory->refreshes_due = min_known(inventory->refreshes_due, count);
    inventory->last_ns = now_ns;
    const size_t due = (size_t)max_known(0, inventory->refreshes_due);
    inventory->refreshes_due -= (double)due;
    for (size_t i = 0; i < due; i++) {
        struct item *item = name_map_at(&inventory->devices,
                                        inventory->next_to_refresh++ % inventory->devices.count);
        /* A device without a medium has no I/O for its settings to bear on. */
        if (!item->info.empty)
            item->has_read_ahead = item->has_iostats = false;
        if (item->has_members)
            item->has_stack = false;
        /* With no events, as in a container, this is how a change is ever seen. */
        if (hotplug_fd(&inventory->hotplug) < 0)
            item->has_stack = item->has_label = false;
    }
}

/* A thin pool counts no request, nor does a volume that was suspended before its first. */
static bool may_be_unwell(enum device_type type, const struct interest *interest)
{
    return (interest->needs & NEED_CONDITION) != 0 && (type == TYPE_DM || type == TYPE_MD);
}

/* An unused disk is described too: `total` must know that it is there, and a disk with iostats off
 * looks unused for ever. Other unused devices, of which there can be thousands, cost nothing. */
static bool is_worth_describing(const struct reading *reading, const struct interest *interest)
{
    const struct selection *selection = interest->selection;
    if (reading->wanted || !counters_all_zero(&reading->counters))
        return true;
    const enum device_type type = device_type_by_name(reading->name);
    if (may_be_unwell(type, interest))
        return true;
    /* A volume is selected by its mapper name, which only its description gives. */
    return type == TYPE_DISK || (type == TYPE_DM && selection != NULL && selection->names_labels);
}

/* An NVMe path is hidden, so it comes and goes without any event. */
static void follow_paths(struct inventory *inventory, const struct snapshot *snapshot)
{
    char head[DEVICE_NAME_MAX];
    uint32_t names_hash = 0;
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->readings[i].name[0] == 'n')
            names_hash += text_hash(snapshot->readings[i].name);
    if (snapshot->count == inventory->last_count && names_hash == inventory->last_names_hash)
        return;
    inventory->last_count = snapshot->count;
    inventory->last_names_hash = names_hash;
    forget_stacks(inventory);
    name_map_clear(&inventory->paths);
    for (size_t i = 0; i < snapshot->count; i++) {
        const char *name = snapshot->readings[i].name;
        if (device_head_of_path(name, head))
            stack_insert_name(name_map_obtain(&inventory->paths, head, NULL), name);
    }
}

void inventory_describe(struct inventory *inventory, struct snapshot *snapshot,
                        const struct interest *interest)
{
    /* A disk may have been replaced since the last poll, if dmon was stopped meanwhile. */
    inventory_take_hotplug(inventory);
    refresh_some(inventory, snapshot->steady_ns);
    follow_paths(inventory, snapshot);
    for (size_t i = 0; i < snapshot->count; i++) {
        struct reading *reading = &snapshot->readings[i];
        reading->wanted = interest->all || (interest->selection != NULL &&
                                            selection_names(interest->selection, reading->name));
        if (!is_worth_describing(reading, interest))
            continue;
        bool added = false;
        struct item *item = name_map_obtain(&inventory->devices, reading->name, &added);
        if (added)
            item->info.read_ahead_kib = UNKNOWN;
        if (item->major != reading->major || item->minor != reading->minor)
            forget(item);
        item->major = reading->major;
        item->minor = reading->minor;
        if (!item->has_stack)
            read_stack(inventory, item, reading->name);
        if (!item->has_label && (interest->needs & NEED_LABELS) != 0)
            read_label(inventory, item, reading->name);
        read_settings(inventory, item, snapshot, i, interest->needs);
        reading->info = &item->info;
        /* An array that could not be started has members, and no size. */
        const bool is_inactive = item->info.type == TYPE_MD && item->info.parents != NULL;
        reading->wanted |=
            may_be_unwell(item->info.type, interest) && (!item->info.empty || is_inactive);
        reading->wanted |=
            interest->selection != NULL && selection_names(interest->selection, item->info.label);
    }
    name_map_sweep(&inventory->devices);
}
