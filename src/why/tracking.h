/* What a struct findings keeps from frame to frame. judge.c reads each frame into it, and
 * findings.c makes findings of its episodes. */
#pragma once

#include "why/blame.h"
#include "why/tracked.h"

struct findings;

struct watched_device {
    struct device_model *model; /* NULL if there is no room for one */
    struct tracked *open[KINDS];
};

/* What has been made of a row, in this frame. */
struct row_state {
    struct watched_device *watched; /* NULL until it is needed */
    uint32_t explained, doubted;    /* kinds; on the row that stands for a stack */
    bool is_covered;                /* a layer above it is judged in its place */
};

struct tracking {
    struct name_map devices;
    size_t model_count;
    struct open_episode {
        struct tracked *tracked;
        struct watched_device *watched;
    } * open;
    size_t open_count, open_capacity;
    struct timestamp last_time;
    uint64_t frames;
    double pasted_s; /* of samples that another program printed */
    struct frame to_judge;
    /* Of the frame in hand: */
    struct row_state *states;
    size_t state_capacity, row_capacity;
    struct disk_list rows;
    struct stacks stacks;
    struct device_users users;
    struct parties parties;
    struct model_reading reading;
    bool explains_any, has_thrashing;
};

struct rule_context {
    struct findings *findings;
    const struct frame *frame;
    struct scope *scope;
    enum kind kind;            /* whose rule is looking */
    const struct blame *blame; /* of the device that is being judged */
};

static inline struct row_state *state_of(const struct tracking *tracking,
                                         const struct disk_row *row)
{
    return &tracking->states[row - disk_at(tracking->users.frame, 0)];
}

struct tracking *tracking_of(struct findings *findings);
/* NULL for a kind that is no fault. */
const struct rule *rule_of(enum kind kind);
/* The open episode of that kind on the row, or a new one; NULL if a fault explains it. */
struct tracked *tracking_episode_for(struct rule_context *context, const struct disk_row *row,
                                     enum kind kind);
/* After an episode has taken a sample: confirms or withdraws it, if that is due. */
void tracking_weigh(struct rule_context *context, struct tracked *tracked,
                    const struct disk_row *row);
/* Before a frame is judged: notes what the faults of the last moments still explain. */
void tracking_mark_lasting_symptoms(struct tracking *tracking, const struct frame *frame);
/* Ends the episodes that have paused for too long; with no frame, all of them. */
void tracking_end_episodes(struct findings *findings, const struct frame *frame);
