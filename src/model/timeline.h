/* A whole file's figures in a bounded number of slots, and its events. A slot keeps the largest
 * value that fell in it, so one sample's spike stays visible however long the file is. When time
 * passes the ends, neighbouring slots are joined. */
#pragma once

#include "model/tables/disks.h"

/* The usual number of slots, and the bounds of another. All are powers of two. */
enum { TIMELINE_SLOTS = 1024, TIMELINE_FEWEST_SLOTS = 128, TIMELINE_MOST_SLOTS = 8192 };
enum { MOST_EVENTS = 2000 };

struct track_slots {
    float *peaks; /* one for each slot; NaN where there is no sample */
};

/* A mark, a probe or a loss, as "KIND: TEXT". */
struct event {
    struct timestamp time;
    const char *text;
};

/* A zeroed one is empty. */
struct timeline {
    size_t slot_count; /* may be set before its first use; 0 means TIMELINE_SLOTS */
    int64_t origin_ns, slot_ns;
    struct timestamp first, last; /* the start of the earliest sample, and the end of the latest */
    size_t from_slot, to_slot;    /* that the current frame covers */
    struct track_slots **tracks;
    size_t track_count, track_capacity;
    struct event *events;
    size_t event_count, event_capacity;
    struct arena event_texts;
    uint64_t events_left_out;
};

/* The timeline owns it. */
struct track_slots *timeline_new_track(struct timeline *timeline);
/* Gives up slots until the tracks fit, or TIMELINE_FEWEST_SLOTS are left. */
void timeline_fit(struct timeline *timeline, size_t most_bytes);
/* Makes room for the frame's interval, and takes its events. */
void timeline_advance(struct timeline *timeline, const struct frame *frame);
/* Records a value for the current frame. */
void timeline_put(const struct timeline *timeline, struct track_slots *track, double value);
size_t timeline_slot_of(const struct timeline *timeline, int64_t ns);
void timeline_free(struct timeline *timeline);
