/* The table `events`: marks, probes and losses. */
#pragma once

#include "model/frame.h"

struct event_row {
    ROW_STAMP;
    const char *kind, *device, *text;
    struct timestamp start, end;
};

extern const struct schema event_schema;

/* It happens at the frame's time. The texts are copied; `kind` may be NULL. */
struct event_row *frame_add_event(struct frame *frame, const char *kind, const char *text);
bool event_is(const struct event_row *event, const char *kind);
