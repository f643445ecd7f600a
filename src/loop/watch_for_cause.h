/* The loop of `dmon why`: it watches, and may then probe for headroom. It never waits for a disk.
 */
#pragma once

#include "options.h"
#include "why/inquiry.h"

struct cause_watch {
    const struct options *options;
    struct inquiry *inquiry;
    /* Sees each frame before the inquiry does. */
    void (*prepare)(void *context, const struct frame *frame);
    void *context;
};

/* Leaves the inquiry concluded. A signal that ends dmon only cuts the watch short. */
bool watch_for_cause(const struct cause_watch *watch, struct error *error);
