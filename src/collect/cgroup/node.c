#include "collect/cgroup/node.h"

#include "collect/cgroup/limits.h"
#include "model/tables/cgroups.h"
#include "util/clock.h"
#include "util/number.h"
#include "util/text.h"

/* A device keeps its row so long after its last use, so that the screen does not jump. */
#define USE_LINGERS_NS (10 * NS_PER_S)

struct binding {
    const struct cgroup_node *owner;
    const struct device_amounts *limit;
    const struct stacked_device *device;
    double used_pct;
};

static bool stands_on(const struct stacked_device *upper, const struct stacked_device *lower)
{
    return upper == lower || text_has_word(upper->under.bytes, ' ', lower->name);
}

/* A limit is shared by all below its owner, so it is the owner's use that counts. */
static double used_pct(const struct cgroup_node *owner, const struct device_amounts *limit,
                       double interval_s)
{
    const struct device_use *use = device_uses_find(&owner->uses, limit);
    if (!owner->has_counters || !known(interval_s))
        return UNKNOWN;
    return use != NULL ? limit_used_pct(limit, use->passed_per_s) : 0;
}

/* Of the limits on that device or under it, or with NULL on any, the one that is most used. */
static struct binding find_binding(const struct cgroup_node *node, const struct stacked_device *top,
                                   struct stacked_devices *devices, double interval_s)
{
    struct binding best = {.used_pct = UNKNOWN};
    for (const struct cgroup_node *owner = node; owner != NULL; owner = owner->parent) {
        const size_t count = owner == node || owner->hands_limits_down ? owner->limits.count : 0;
        for (size_t i = 0; i < count; i++) {
            const struct device_amounts *limit = &owner->limits.all[i];
            const struct binding binding = {
                owner, limit, stacked_device_of(devices, limit->major, limit->minor, false),
                used_pct(owner, limit, interval_s)};
            const bool applies =
                binding.device != NULL && (top == NULL || stands_on(top, binding.device));
            if (applies && (best.limit == NULL || binding.used_pct > best.used_pct))
                best = binding;
        }
    }
    return best;
}

static void set_limit(struct cgroup_row *row, const struct cgroup_node *node,
                      struct binding binding, struct arena *texts)
{
    char text[512] = "";
    if (binding.limit == NULL)
        return;
    limit_spell(binding.limit, binding.device->name, text, sizeof text);
    if (binding.owner != node)
        text_append(text, sizeof text, ", set on %s", binding.owner->name);
    row->limit = arena_keep(texts, text);
    row->limit_device = binding.device->name;
    row->limit_pct = rounded(10 * binding.used_pct) / 10;
}

static double memory_limit_bytes(const struct cgroup_node *node)
{
    double least = UNKNOWN;
    for (; node != NULL; node = node->parent)
        least = min_known(least, node->memory.limit_bytes);
    return least;
}

/* `top` may be NULL. Its I/O is 0, if it is known. */
static struct cgroup_row *add_row(const struct cgroup_node *node, const struct stacked_device *top,
                                  struct stacked_devices *devices, struct frame *frame)
{
    struct cgroup_row *row = frame_add_row(frame, &cgroup_schema);
    row->cgroup = name_map_name(node);
    row->name = node->name;
    row->device = top != NULL ? top->name : NULL;
    if (node->has_counters || node->has_processes)
        row->counted_by = node->has_counters ? COUNTED_BY_KERNEL : COUNTED_BY_PROCESSES;
    if (node->has_counters && known(frame->interval_s))
        row->reads_s = row->read_kib_s = row->writes_s = row->write_kib_s = 0;
    row->pressure_some_pct = rounded(10 * node->pressure_pct) / 10;
    row->cached_kib = node->memory.cached_bytes / 1024;
    row->dirty_kib = node->memory.dirty_bytes / 1024;
    row->refault_kib_s = round_rate(node->refault_kib_s);
    row->memory_limit_kib = memory_limit_bytes(node) / 1024;
    set_limit(row, node, find_binding(node, top, devices, frame->interval_s), &frame->texts);
    return row;
}

static bool has_row(const struct device_use *use, int64_t now_ns)
{
    return use->used_ns > 0 && now_ns - use->used_ns < USE_LINGERS_NS;
}

static bool has_row_over(const struct cgroup_node *node, const struct stacked_device *device,
                         int64_t now_ns)
{
    for (size_t i = 0; i < node->uses.count; i++)
        if (has_row(&node->uses.all[i], now_ns) && stands_on(node->uses.all[i].device, device))
            return true;
    return false;
}

void node_add_rows(const struct cgroup_node *node, struct stacked_devices *devices,
                   struct frame *frame)
{
    const struct table *table = frame_open_table(frame, &cgroup_schema);
    const size_t before = table->count;
    const int64_t now_ns = clock_now_ns();
    for (size_t i = 0; node->has_counters && i < node->uses.count; i++) {
        const struct device_use *use = &node->uses.all[i];
        if (!has_row(use, now_ns))
            continue;
        struct cgroup_row *row = add_row(node, use->device, devices, frame);
        row->reads_s = use->own_per_s[READS];
        row->read_kib_s = use->own_per_s[READ_BYTES] / 1024;
        row->writes_s = use->own_per_s[WRITES];
        row->write_kib_s = use->own_per_s[WRITE_BYTES] / 1024;
    }
    for (size_t i = 0; node->has_counters && i < node->limits.count; i++) {
        const struct device_amounts *limit = &node->limits.all[i];
        const struct stacked_device *device =
            stacked_device_of(devices, limit->major, limit->minor, false);
        if (device != NULL && !has_row_over(node, device, now_ns))
            add_row(node, device, devices, frame);
    }
    if (table->count == before)
        add_row(node, NULL, devices, frame);
}
