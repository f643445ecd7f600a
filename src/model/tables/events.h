/* The table `events`: marks, probes and losses. */
#pragma once

#include "model/frame.h"

/* Events of this kind are for `why` to read again, and are not shown; see why/notes.h. */
#define EVENT_OF_WHY "why"

struct event_row {
    ROW_STAMP;
    const char *kind, *device, *text;
    struct timestamp start, end;
};

extern const struct schema event_schema;
/* Has the events of that kind in a frame that was read from a recording. */
extern const struct schema why_note_schema;

/* It happens at the frame's time. The texts are copied; `kind` may be NULL. */
struct event_row *frame_add_event(struct frame *frame, const char *kind, const char *text);
bool event_is(const struct event_row *event, const char *kind);
/* Moves those events to their own table. */
void events_set_notes_apart(struct frame *frame);
