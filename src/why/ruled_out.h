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

struct inquiry;

/* For each frame. It also notes in the inquiry what could not be seen of the devices. */
void ruled_out_take(struct inquiry *inquiry, struct scope *scope);
/* Adds the verdict's last lines: bad health that is no cause, and what is ruled out. */
void ruled_out_add(struct buf *out, const struct inquiry *inquiry);
