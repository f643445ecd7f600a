#include "model/timeline.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/tables/events.h"
#include "util/text.h"

static size_t slots_of(const struct timeline *timeline)
{
    return timeline->slot_count > 0 ? timeline->slot_count : TIMELINE_SLOTS;
}

static int64_t span_ns(const struct timeline *timeline)
{
    return timeline->slot_ns * (int64_t)slots_of(timeline);
}

static void clear_slots(float *peaks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        peaks[i] = NAN;
}

struct track_slots *timeline_new_track(struct timeline *timeline)
{
    struct track_slots *track = memory_new(1, sizeof *track);
    track->peaks = memory_new(slots_of(timeline), sizeof *track->peaks);
    clear_slots(track->peaks, slots_of(timeline));
    timeline->tracks = memory_grow(timeline->tracks, &timeline->track_capacity,
                                   timeline->track_count + 1, sizeof(void *));
    timeline->tracks[timeline->track_count++] = track;
    return track;
}

/* Doubles the slots' length. What is there moves to the first half, or with `backwards` the second.
 */
static void coarsen(struct timeline *timeline, bool backwards)
{
    const size_t half = slots_of(timeline) / 2;
    for (size_t t = 0; t < timeline->track_count; t++) {
        float *peaks = timeline->tracks[t]->peaks;
        for (size_t i = 0; i < half; i++)
            peaks[i] = (float)max_known(peaks[2 * i], peaks[2 * i + 1]);
        if (backwards)
            memcpy(peaks + half, peaks, half * sizeof *peaks);
        clear_slots(backwards ? peaks : peaks + half, half);
    }
    timeline->origin_ns -= backwards ? span_ns(timeline) : 0;
    timeline->slot_ns *= 2;
}

/* Whether the slots, as they are, can be coarsened without their span overflowing. */
static bool can_coarsen(const struct timeline *timeline)
{
    return timeline->slot_ns < INT64_MAX / 8 / (int64_t)slots_of(timeline);
}

static void halve_slots(struct timeline *timeline)
{
    const size_t half = slots_of(timeline) / 2;
    /* While the second half is empty, it can go without any loss of detail. */
    if (timeline->last.ns > timeline->origin_ns + span_ns(timeline) / 2) {
        coarsen(timeline, false);
        timeline->from_slot /= 2;
        timeline->to_slot /= 2;
    }
    timeline->slot_count = half;
    timeline->to_slot = MIN(timeline->to_slot, half - 1);
    timeline->from_slot = MIN(timeline->from_slot, timeline->to_slot);
    for (size_t t = 0; t < timeline->track_count; t++) {
        float *peaks = memory_new(half, sizeof *peaks);
        memcpy(peaks, timeline->tracks[t]->peaks, half * sizeof *peaks);
        free(timeline->tracks[t]->peaks);
        timeline->tracks[t]->peaks = peaks;
    }
}

void timeline_fit(struct timeline *timeline, size_t most_bytes)
{
    while (timeline->track_count * slots_of(timeline) * sizeof(float) > most_bytes &&
           slots_of(timeline) > TIMELINE_FEWEST_SLOTS)
        halve_slots(timeline);
}

size_t timeline_slot_of(const struct timeline *timeline, int64_t ns)
{
    const double slot = timeline->slot_ns > 0
                            ? ((double)ns - (double)timeline->origin_ns) / (double)timeline->slot_ns
                            : 0;
    return (size_t)CLAMP(slot, 0, (double)(slots_of(timeline) - 1));
}

static void add_event(struct timeline *timeline, const struct event_row *event)
{
    /* Longer than any that dmon writes, and a bound on the memory that an edited log can take. */
    char text[20000];
    if (timeline->event_count == MOST_EVENTS) {
        timeline->events_left_out++;
        return;
    }
    const int length = snprintf(text, sizeof text, "%s%s%s", text_or(event->kind, ""),
                                event->kind != NULL ? ": " : "", text_or(event->text, ""));
    if (length >= (int)sizeof text)
        memset(text + sizeof text - sizeof "...", '.', strlen("..."));
    *ARRAY_PUSH(timeline->events, timeline->event_count, timeline->event_capacity) =
        (struct event){event->time, arena_text(&timeline->event_texts, text, strlen(text))};
}

void timeline_advance(struct timeline *timeline, const struct frame *frame)
{
    const struct timestamp start = timestamp_minus(frame->time, frame->interval_s);
    if (timeline->slot_ns == 0) {
        timeline->slot_ns = CLAMP((frame->time.ns - start.ns) / 8, NS_PER_MS, NS_PER_S);
        timeline->origin_ns = start.ns;
        timeline->first = start;
    }
    if (start.ns < timeline->first.ns)
        timeline->first = start;
    if (frame->time.ns > timeline->last.ns)
        timeline->last = frame->time;
    /* Rounding can put a start a little before the first one; that is not worth half the slots. */
    while (start.ns < timeline->origin_ns - timeline->slot_ns && can_coarsen(timeline))
        coarsen(timeline, true);
    while (frame->time.ns > timeline->origin_ns + span_ns(timeline) && can_coarsen(timeline))
        coarsen(timeline, false);
    timeline->to_slot = timeline_slot_of(timeline, frame->time.ns - timeline->slot_ns / 4);
    timeline->from_slot =
        MIN(timeline_slot_of(timeline, start.ns + timeline->slot_ns / 4), timeline->to_slot);
    const struct table *events = frame_table(frame, &event_schema);
    for (size_t i = 0; i < events->count; i++)
        add_event(timeline, table_row(events, i));
}

void timeline_put(const struct timeline *timeline, struct track_slots *track, double value)
{
    for (size_t i = timeline->from_slot; i <= timeline->to_slot && known(value); i++)
        if (!(track->peaks[i] >= value))
            track->peaks[i] = (float)value;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->track_count; i++) {
        free(timeline->tracks[i]->peaks);
        free(timeline->tracks[i]);
    }
    free(timeline->tracks);
    free(timeline->events);
    arena_free(&timeline->event_texts);
    *timeline = (struct timeline){0};
}
