/* The table `latencies`: while tracing, the times of single requests in this interval, for each
 * device and kind of request that had any. */
#pragma once

#include "model/frame.h"
#include "model/histogram.h"
#include "model/snapshot.h"

struct latency_row {
    ROW_STAMP;
    const char *device;
    enum op op;
    double sum_ms;
    double from_ns;     /* the lower edge of the first bucket in `counts` */
    const char *counts; /* of that bucket and those after it, separated by spaces */
};

extern const struct schema latency_schema;
extern const char *const op_words[];

/* The histogram is not empty. The device's name is not copied. */
void frame_add_latencies(struct frame *frame, const char *device, enum op op,
                         const struct histogram *times);
void latency_row_add_to(const struct latency_row *row, struct histogram *sum);
