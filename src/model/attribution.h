/* Joins what /proc says of each process with what tracing saw it move on each device, and names the
 * busiest in a frame's `top`. */
#pragma once

#include "model/frame.h"
#include "model/process.h"

/* Fills `merged` with the scanned processes. With `traced`, which may be NULL, a process gets a row
 * for each device that it used, also if it has ended. */
void attribution_merge(const struct scan *scanned, const struct scan *traced,
                       const struct frame *frame, struct scan *merged);
/* True if `upper` is the device or stands on it, directly or not. */
bool frame_is_over(const struct frame *frame, const char *upper, const char *device);
/* Sets `top` of `total`, and with `per_device` that of each device that is used. */
void attribution_fill_top(const struct scan *merged, bool per_device, struct frame *frame);
