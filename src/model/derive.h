/* Makes a frame from the previous state and the next snapshot. Wrap, reset, hot-plug and stall are
 * decided here and nowhere else, for the live machine and for captures alike. */
#pragma once

#include "model/tables/disks.h"
#include "util/name_map.h"

/* A zeroed one is ready. */
struct deriver {
    struct name_map tracks;
    struct track **present; /* the tracks of the snapshot in hand */
    size_t count, capacity;
    uint64_t sample;
    bool primed;
    int64_t steady_ns;
    struct host_figures machine;
};

/* Returns false if the snapshot only starts a series, as the first does, and one whose time has not
 * advanced. The frame then lists the devices as new, without rates. It points into the snapshot. */
bool derive_frame(struct deriver *deriver, const struct snapshot *snapshot, struct frame *frame);
/* Forgets everything, and leaves it ready. */
void deriver_clear(struct deriver *deriver);
