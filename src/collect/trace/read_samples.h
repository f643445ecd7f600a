/* Takes the sampled reads from their ring, and makes the cache's curve of them. */
#pragma once

#include "collect/trace/sample.h"
#include "model/reuse.h"

struct read_samples {
    struct ring_buffer *ring; /* NULL if reads are not traced */
    struct reuse *reuse;
    struct read_pages *per_cpu, before;
    size_t cpus;
    uint64_t taken;                    /* in this sample */
    double asked_bytes, fetched_bytes; /* they age as the reads do */
    struct curve_row curve;
    struct arena texts;
};

/* It must stay at its address. Close it either way. */
bool read_samples_open(struct read_samples *reads, const struct programs *programs, size_t cpus,
                       struct error *error);
/* The bytes are those of this sample. A followed command's curve is of its whole run, and stays
 * out of the frame. False if a map could not be used. */
bool read_samples_take(struct read_samples *reads, const struct trace_sample *sample,
                       double asked_bytes, double fetched_bytes);
void read_samples_close(struct read_samples *reads);
