/* "Ruled out" is a claim, and needs evidence: this notes what the frames could show, and what not.
 */
#pragma once

#include "model/selection.h"
#include "util/buf.h"

/* A zeroed one has seen nothing. */
struct coverage {
    bool sees_cgroups, sees_memory, sees_space, sees_array, sees_devices;
    bool misses_errors, misses_health, misses_space;
    bool counts_refusals, has_refusals;
    char unwell[300]; /* the first device that was, and how */
};

/* One line on what could not be looked at, and how to allow it. A repeated one counts once. */
void unseen_note(struct name_map *unseen, const char *text);
/* For each frame. It also notes what could not be seen of the devices. */
void ruled_out_take(struct coverage *seen, struct name_map *unseen, struct scope *scope);
/* A line with what was looked at, and of which the kinds that were `found` hold no sign. */
void ruled_out_add(struct buf *out, const struct coverage *seen, uint32_t found);
