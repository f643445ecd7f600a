/* The loop of `dmon why`: it watches, and may then probe for headroom. It never waits for a disk.
 */
#pragma once

#include "options.h"
#include "why/inquiry.h"

struct cause_watch {
    const struct options *options;
    struct inquiry *inquiry;
    const char *question; /* the first sample's notes, a line for each; see why/notes.h */
    /* Gives a frame to the inquiry. */
    void (*take)(void *context, const struct frame *frame);
    void *context;
};

/* A signal that ends dmon only cuts the watch short. */
bool watch_for_cause(const struct cause_watch *watch, struct error *error);
