#include "collect/cgroup/device_uses.h"

#include <string.h>

#include "collect/block/stack.h"
#include "util/clock.h"
#include "util/number.h"
#include "util/text.h"

/* A stack changes without a word to this worker. */
#define OLDEST_STACK_NS (2 * NS_PER_S)
#define BURST_FACTOR 1.5

/* What a cgroup has sent to the devices above one. */
struct cover {
    uint64_t turn;
    double per_s[AMOUNTS], total[AMOUNTS];
    bool spreads;
};

static void release_device(void *record)
{
    buf_free(&((struct stacked_device *)record)->under);
}

static void read_stack(const struct sysroot *root, struct stacked_device *device)
{
    struct name_map names = {0};
    struct buf list = {0};
    size_t disks = 0;
    device->under.length = 0;
    stack_add_with_parents(root, device->name, &names);
    for (size_t i = 1; i < names.count; i++) {
        const char *name = name_map_name(name_map_at(&names, i));
        const enum device_type type = device_type_by_name(name);
        buf_separate(&device->under, " ");
        buf_add_text(&device->under, name);
        disks += (type == TYPE_DISK || type == TYPE_LOOP) && !sysfs_has(root, name, "partition");
    }
    buf_text(&device->under);
    device->spreads = disks > 1;
    stack_list(root, device->name, "holders", &list);
    device->is_wholly_held = list.length > 0;
    buf_free(&list);
    name_map_clear(&names);
}

const struct stacked_device *stacked_device_of(struct stacked_devices *devices, uint32_t major,
                                               uint32_t minor, bool in_use)
{
    bool added = false;
    devices->by_number.record_size = sizeof(struct stacked_device);
    devices->by_number.release = release_device;
    struct stacked_device *device = name_map_obtain(
        &devices->by_number, say_id((double)major * (1 << 20) + minor).text, &added);
    if (added || (in_use && clock_now_ns() - device->read_ns > OLDEST_STACK_NS)) {
        device->read_ns = clock_now_ns();
        if (sysfs_device_by_number(devices->root, major, minor, device->name))
            read_stack(devices->root, device);
    }
    return device->name[0] != '\0' ? device : NULL;
}

static bool is_same_device(const struct device_amounts *a, const struct device_amounts *b)
{
    return a->major == b->major && a->minor == b->minor;
}

/* Brings that device's use to the index, where it is already if the kernel's order has held. */
static struct device_use *place_use(struct device_uses *uses, size_t index,
                                    const struct device_amounts *now)
{
    size_t at = index;
    while (at < uses->count && !is_same_device(&uses->all[at].total, now))
        at++;
    if (at == uses->count)
        *ARRAY_PUSH(uses->all, uses->count, uses->capacity) =
            (struct device_use){.total = {now->major, now->minor, {0}}};
    const struct device_use use = uses->all[at];
    memmove(&uses->all[index + 1], &uses->all[index], (at - index) * sizeof use);
    uses->all[index] = use;
    return &uses->all[index];
}

static bool moves(const double per_s[AMOUNTS])
{
    return per_s[READS] + per_s[READ_BYTES] + per_s[WRITES] + per_s[WRITE_BYTES] > 0;
}

/* False if it stood still. */
static bool advance(struct device_use *use, const struct device_amounts *now, double interval_s)
{
    for (enum amount amount = 0; amount < AMOUNTS; amount++) {
        const double grown = or_zero(now->at[amount]) - use->total.at[amount];
        use->per_s[amount] = use->own_per_s[amount] =
            grown >= 0 ? ratio(grown, interval_s) : UNKNOWN;
        use->total.at[amount] = or_zero(now->at[amount]);
    }
    return moves(use->per_s);
}

static const struct cover *cover_of(const struct stacked_devices *devices,
                                    const struct device_use *use)
{
    const struct cover *cover = name_map_find(&devices->covers, use->device->name);
    return cover != NULL && cover->turn == devices->turn ? cover : NULL;
}

/* Marks all that are under it. With `adds`, they get its amounts too. */
static void cover_below(struct stacked_devices *devices, const struct device_use *use, bool adds)
{
    char name[DEVICE_NAME_MAX];
    for (const char *at = use->device->under.bytes; text_next_word(&at, ' ', name, sizeof name);) {
        struct cover *cover = name_map_obtain(&devices->covers, name, NULL);
        if (cover->turn != devices->turn)
            *cover = (struct cover){.turn = devices->turn};
        for (enum amount amount = 0; adds && amount < AMOUNTS; amount++) {
            cover->per_s[amount] += or_zero(use->per_s[amount]);
            cover->total[amount] += use->total.at[amount];
        }
        cover->spreads |= use->device->spreads;
    }
}

/* What was counted above before the first request came down, or before dmon began. */
static void begin_owing(struct device_use *use, const struct cover *cover, double interval_s)
{
    use->is_covered = true;
    for (enum amount amount = 0; !cover->spreads && amount < AMOUNTS; amount++) {
        const double above = cover->total[amount] - or_zero(cover->per_s[amount] * interval_s);
        const double here = use->total.at[amount] - or_zero(use->per_s[amount] * interval_s);
        use->owed[amount] = max_known(0, rounded(above - here));
    }
}

/* A disk with one partition in a stack may have another that is used directly. A limit can keep a
 * request between the two levels, so what has not come down yet is owed. */
static void leave_own(struct device_use *use, const struct cover *cover, double interval_s)
{
    if (!use->is_covered)
        begin_owing(use, cover, interval_s);
    const bool carries_over = !cover->spreads && (moves(cover->per_s) || moves(use->per_s));
    for (enum amount amount = 0; amount < AMOUNTS; amount++) {
        const double own =
            rounded((use->per_s[amount] - cover->per_s[amount]) * interval_s) - use->owed[amount];
        use->owed[amount] = carries_over ? max_known(0, -own) : 0;
        use->own_per_s[amount] = use->device->is_wholly_held ? 0 : max_known(0, own / interval_s);
    }
    /* A request that is split on its way down is several there, of the same bytes. */
    if (use->own_per_s[READ_BYTES] == 0)
        use->own_per_s[READS] = 0;
    if (use->own_per_s[WRITE_BYTES] == 0)
        use->own_per_s[WRITES] = 0;
}

static bool has_been_used(const struct device_use *use)
{
    return use->device != NULL && moves(use->total.at);
}

static void count_once(struct device_uses *uses, double interval_s, struct stacked_devices *devices)
{
    const int64_t now_ns = clock_now_ns();
    devices->covers.record_size = sizeof(struct cover);
    devices->turn++;
    for (size_t i = 0; i < uses->count; i++)
        if (has_been_used(&uses->all[i]))
            cover_below(devices, &uses->all[i], false);
    for (size_t i = 0; i < uses->count; i++)
        if (has_been_used(&uses->all[i]) && cover_of(devices, &uses->all[i]) == NULL)
            cover_below(devices, &uses->all[i], true);
    for (size_t i = 0; i < uses->count; i++) {
        struct device_use *use = &uses->all[i];
        if (!has_been_used(use))
            continue;
        if (cover_of(devices, use) != NULL)
            leave_own(use, cover_of(devices, use), interval_s);
        if (moves(use->own_per_s))
            use->used_ns = now_ns;
    }
}

void device_uses_take(struct device_uses *uses, const struct amounts_list *io, double interval_s,
                      struct stacked_devices *devices)
{
    bool any_moved = false;
    for (size_t i = 0; i < io->count; i++) {
        struct device_use *use = place_use(uses, i, &io->all[i]);
        const bool moved = advance(use, &io->all[i], interval_s);
        if (moved || use->device == NULL)
            use->device = stacked_device_of(devices, use->total.major, use->total.minor, moved);
        any_moved |= moved;
    }
    uses->count = io->count;
    if (any_moved)
        count_once(uses, interval_s, devices);
}

/* The kernel counts a request as it comes to the limit. A burst far beyond what that allows has
 * not passed yet, and does so in the next intervals. A lesser excess is the kernel's leniency. */
static void pass_limit(struct device_use *use, enum amount amount, double most_per_s,
                       double interval_s)
{
    const bool was_in_force = most_per_s == use->most_per_s[amount];
    const double waiting = use->held[amount] + use->per_s[amount] * interval_s;
    const double allowed = most_per_s * interval_s;
    const bool holds =
        was_in_force && waiting > (use->held[amount] > 0 ? 1 : BURST_FACTOR) * allowed;
    use->passed_per_s[amount] =
        holds ? most_per_s : use->per_s[amount] + or_zero(ratio(use->held[amount], interval_s));
    use->held[amount] = holds ? waiting - allowed : 0;
    use->most_per_s[amount] = most_per_s;
}

void device_uses_pass_limits(struct device_uses *uses, const struct amounts_list *limits,
                             double interval_s)
{
    for (size_t i = 0; i < uses->count; i++) {
        struct device_use *use = &uses->all[i];
        const struct device_amounts *limit =
            amounts_find(limits, use->total.major, use->total.minor);
        for (enum amount amount = 0; amount < AMOUNTS; amount++)
            pass_limit(use, amount, limit != NULL ? limit->at[amount] : UNKNOWN, interval_s);
    }
}

const struct device_use *device_uses_find(const struct device_uses *uses,
                                          const struct device_amounts *device)
{
    for (size_t i = 0; i < uses->count; i++)
        if (is_same_device(&uses->all[i].total, device))
            return &uses->all[i];
    return NULL;
}
