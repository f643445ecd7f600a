#include "why/stacks.h"

#include <stdlib.h>

#include "model/tables/owners.h"
#include "util/text.h"
#include "why/load.h"

/* A volume counts requests before they are merged and split, which alone makes a factor of 2. */
#define ADDING_FACTOR 3.0
/* Over a device as busy as this, a volume's requests may only be waiting for a place there. */
#define FULL_PCT 80.0

void stacks_begin(struct stacks *stacks, const struct frame *frame)
{
    stacks->frame = frame;
    stacks->is_ready = false;
}

static uint32_t index_of(const struct stacks *stacks, const struct disk_row *row)
{
    return (uint32_t)(row - disk_at(stacks->frame, 0));
}

static uint32_t root_of(struct stack_place *places, uint32_t index)
{
    while (places[index].joined_to != index) {
        places[index].joined_to = places[places[index].joined_to].joined_to;
        index = places[index].joined_to;
    }
    return index;
}

static void join(struct stack_place *places, uint32_t a, uint32_t b)
{
    a = root_of(places, a);
    b = root_of(places, b);
    places[MAX(a, b)].joined_to = MIN(a, b);
}

/* A log's first format has the mount point only as the label. */
static const char *mount_of(const struct disk_row *row)
{
    if (row->mount != NULL)
        return row->mount;
    return row->label != NULL && row->label[0] == '/' ? row->label : NULL;
}

struct marking {
    struct stacks *stacks;
    const struct disk_row *mounted;
};

static bool mark_mounted(void *context, const struct disk_row *row)
{
    const struct marking *marking = context;
    struct stack_place *place = &marking->stacks->places[index_of(marking->stacks, row)];
    const struct disk_row *known_one = place->mounted;
    if (known_one != NULL && row_in_flight(known_one) + or_zero(known_one->queue) >=
                                 row_in_flight(marking->mounted) + or_zero(marking->mounted->queue))
        return false;
    place->mounted = marking->mounted;
    return true;
}

static void prepare(struct stacks *stacks)
{
    const struct frame *frame = stacks->frame;
    if (stacks->is_ready)
        return;
    stacks->is_ready = true;
    stacks->places =
        memory_grow(stacks->places, &stacks->capacity, disk_count(frame), sizeof *stacks->places);
    for (uint32_t i = 0; i < disk_count(frame); i++)
        stacks->places[i] = (struct stack_place){i, NULL};
    for (uint32_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        const struct disk_list parents = frame_parents(frame, row);
        for (size_t p = 0; p < parents.count; p++)
            join(stacks->places, i, index_of(stacks, parents.rows[p]));
        if (mount_of(row) != NULL)
            frame_walk_down(frame, row, mark_mounted, &(struct marking){stacks, row});
    }
}

const struct disk_row *stack_of(struct stacks *stacks, const struct disk_row *row)
{
    prepare(stacks);
    return disk_at(stacks->frame, root_of(stacks->places, index_of(stacks, row)));
}

const struct disk_row *stack_mounted(struct stacks *stacks, const struct disk_row *row)
{
    prepare(stacks);
    return stacks->places[index_of(stacks, row)].mounted;
}

const char *stack_mount(struct stacks *stacks, const struct disk_row *row)
{
    const struct disk_row *mounted = stack_mounted(stacks, row);
    return mounted != NULL ? mount_of(mounted) : NULL;
}

void stacks_free(struct stacks *stacks)
{
    free(stacks->places);
    *stacks = (struct stacks){0};
}

static double mean_ms(const struct disk_row *row)
{
    const struct load_shape shape = row_shape(row);
    return or_zero(shape.ms);
}

bool layer_adds_time(const struct frame *frame, const struct disk_row *row)
{
    if (row->type == TYPE_PART)
        return false;
    const struct disk_list parents = frame_parents(frame, row);
    for (size_t i = 0; i < parents.count; i++) {
        const struct disk_row *lower = parents.rows[i];
        /* Some arrays count requests, and no time. */
        const bool is_untimed = lower->type == TYPE_MD && lower->ops_s > 0 && mean_ms(lower) == 0;
        if (is_untimed || lower->busy_pct >= FULL_PCT || lower->state == STATE_STALLED ||
            mean_ms(row) < ADDING_FACTOR * mean_ms(lower))
            return false;
    }
    return parents.count > 0;
}

/* Under dm-crypt or RAID 5, the kernel's threads own the requests. */
static bool hides_owners(const struct frame *frame, const struct disk_row *row)
{
    const struct table *owners = frame_table(frame, &owner_schema);
    double relayed_pct = 0;
    for (size_t i = 0; i < owners->count; i++) {
        const struct owner_row *owner = table_row(owners, i);
        if (text_equal(text_or(owner->device, ""), row->device))
            relayed_pct += owner->work == WORK_KERNEL ? owner->device_pct : -owner->device_pct;
    }
    return relayed_pct > 0;
}

const struct disk_row *layer_that_limits(const struct frame *frame, const struct disk_row *row)
{
    /* By the count, since an edited log can have devices that stand on each other. */
    for (size_t step = 0; step < disk_count(frame); step++) {
        const struct disk_list parents = frame_parents(frame, row);
        if (parents.count == 0 || layer_adds_time(frame, row))
            break;
        const struct disk_row *busiest = parents.rows[0];
        for (size_t i = 1; i < parents.count; i++)
            if (row_in_flight(parents.rows[i]) > row_in_flight(busiest))
                busiest = parents.rows[i];
        size_t working = 0;
        for (size_t i = 0; i < parents.count; i++)
            working += UNLIKE_FACTOR * row_in_flight(parents.rows[i]) > row_in_flight(busiest);
        const bool is_timed = row->type != TYPE_PART && row_in_flight(row) > 0;
        if (is_timed && (working > 1 || hides_owners(frame, busiest)))
            break;
        row = busiest;
    }
    return row;
}
