/* The most recent frames, for graphs and for stepping back. They are packed, and bounded both in
 * number and in bytes. A table that has not changed is kept once. */
#pragma once

#include "model/packed_table.h"

enum { HISTORY_FRAMES = 300 };

/* A zeroed one is empty. Frames are numbered from 0 in the order they were added. */
struct history {
    struct history_slot {
        struct timestamp time;
        double interval_s;
        struct shared_table *tables[MOST_TABLES];
    } slots[HISTORY_FRAMES];
    uint64_t first, end;
    size_t bytes;
    struct buf scratch;
};

static inline const struct history_slot *history_slot(const struct history *history,
                                                      uint64_t number)
{
    return &history->slots[number % HISTORY_FRAMES];
}

void history_add(struct history *history, const struct frame *frame);
void history_drop_first(struct history *history);
void history_replace_last(struct history *history, const struct frame *frame);
/* The frame's texts point into the history, and last until the next change to it. */
void history_load(const struct history *history, uint64_t number, struct frame *frame);
/* One table of one frame, or NULL. */
const struct packed_table *history_table(const struct history *history, uint64_t number,
                                         const struct schema *schema);
/* True if time is missing before this frame: a restart, a suspend, or lost samples. */
bool history_gap_before(const struct history *history, uint64_t number);
/* The first frame that ends at or after the time, or else the last. It must have one. */
uint64_t history_number_at(const struct history *history, int64_t ns);
/* Adds the frames of `from` after those of `to`. If it has none, they keep their numbers. */
void history_add_all(struct history *to, const struct history *from);
void history_clear(struct history *history);
/* The same judgement for any two frames in a row. */
bool is_gap(struct timestamp before, struct timestamp after, double interval_s);
