/* Joins what /proc says of each process or thread with what tracing saw it move on each device,
 * and with its totals. */
#pragma once

#include "collect/collector.h"

/* A collector's `join` and `forget`. If the frame has traced threads, each process or thread gets a
 * row for each device that it used, also if it has ended. */
void attribution_join_processes(void **memory, const struct collect_request *request,
                                struct frame *frame);
void attribution_join_threads(void **memory, const struct collect_request *request,
                              struct frame *frame);
void attribution_forget(void *memory);
