/* A source of one table. To add one, write its file and name it in collection.c. */
#pragma once

#include "collect/sampler.h"

struct collect_request {
    uint32_t needs;
    uint32_t watched_needs;  /* those of them that someone is looking at */
    bool all;                /* idle rows too */
    bool follows;            /* tracing will be asked to follow a command */
    int32_t opened_pid;      /* the process that the user has opened, or 0 */
    struct sampler *sampler; /* not for a collector that can block */
};

struct collector {
    const char *name; /* of its worker, if it can block; otherwise NULL, and it runs in the loop */
    const struct schema *fills;
    uint32_t switched_by; /* the need that starts it; if 0, that of its table */
    /* For rows that change slowly and are dear to find: they stand for at least so long, and no
     * frame waits for them. With 0 it runs at each sample. */
    int64_t pause_ns;
    bool of_opened_process; /* it starts anew when the user opens another */
    size_t state_size;      /* it gets so much zeroed memory of its own */
    /* Only `collect` is required. A worker's memory goes with it, so it has no `close`. */
    bool (*open)(void *state, const struct collect_request *request, struct error *error);
    void (*collect)(void *state, const struct collect_request *request, struct frame *frame);
    void (*close)(void *state);
    /* In the loop, once the frame has all its tables: completes this one from the others. */
    void (*join)(struct frame *frame);
};
