/* Which of a frame's devices belong together, and which layer takes the time. */
#pragma once

#include "model/tables/disks.h"

/* A zeroed one is ready. Its answers are worked out when the first is asked for. */
struct stacks {
    const struct frame *frame;
    struct stack_place {
        uint32_t joined_to;             /* another row of its stack, or itself */
        const struct disk_row *mounted; /* the busiest filesystem on it, or NULL */
    } * places;
    size_t capacity;
    bool is_ready;
};

void stacks_begin(struct stacks *stacks, const struct frame *frame);
/* The same row for all devices that stand on each other, or share a disk or a volume. */
const struct disk_row *stack_of(struct stacks *stacks, const struct disk_row *row);
/* The row of the busiest filesystem on it, or NULL. */
const struct disk_row *stack_mounted(struct stacks *stacks, const struct disk_row *row);
/* Where the busiest filesystem on it is mounted, or NULL. */
const char *stack_mount(struct stacks *stacks, const struct disk_row *row);
void stacks_free(struct stacks *stacks);

/* Its requests take far longer than those of the devices under it, which have time to spare. */
bool layer_adds_time(const struct frame *frame, const struct disk_row *row);
/* Where the waits for a device are decided: the bottom of its stack, or the first layer on the way
 * there that adds the time, or that spreads the load over several disks. */
const struct disk_row *layer_that_limits(const struct frame *frame, const struct disk_row *row);
