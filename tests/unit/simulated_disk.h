/* A disk with closed-loop readers on it, simulated request by request, as traced frames. */
#pragma once

#include "model/frame.h"

enum { MOST_READERS = 4, MOST_CHANNELS = 32 };

struct reader {
    const char *name;
    int threads;
    double size_kib;
    double period_s; /* between the starts of a thread's requests; 0 for flat out */
    double begins_s;
};

struct simulated_disk {
    int channels; /* 0 for any number */
    double overhead_s, kib_s;
    double quota_ops_s; /* 0 for none */
    bool is_random;     /* its times are exponential, and not fixed */
    uint64_t seed;
    struct reader readers[MOST_READERS];
    int reader_count;
};

/* What each reader's requests took, from the time at which all readers had begun. */
struct simulated_truth {
    double ms[MOST_READERS], service_ms[MOST_READERS], in_flight[MOST_READERS];
};

/* Gives a frame of half a second to `take`, which may be NULL, from `watched_s` on. */
struct simulated_truth simulate(const struct simulated_disk *disk, double watched_s, double ends_s,
                                void (*take)(void *context, const struct frame *frame),
                                void *context);
