/* A source of one table. To add one, write its file and name it in collection.c. */
#pragma once

#include "collect/sampler.h"

struct collect_request {
    uint64_t needs;
    uint64_t watched_needs; /* those of them that someone is looking at */
    bool all;               /* idle rows too */
    bool hides_command_lines;
    int64_t interval_ns;
    bool follows;      /* tracing will be asked to follow a command */
    int32_t asked_pid; /* that command; or a process whose waits are wanted, whatever they are */
    const char *asked_program; /* the same for all of this name; a constant, or NULL */
    int32_t opened_pid;        /* the process that the user has opened, or 0 */
    const char *sysroot;       /* NULL for this machine */
    /* Not for a collector that can block: */
    struct sampler *sampler;
    const struct selection *selection; /* no other device will be shown; NULL if any may be */
};

struct collector {
    const char *name; /* of its worker, if it can block; otherwise NULL, and it runs in the loop */
    const struct schema *fills;
    const struct schema *also_fills[3]; /* in the loop */
    /* Of a worker: no frame gets this table. Those that read it are asked when it comes. */
    const struct schema *hands_on;
    /* A worker's frame has these tables: this sample's, or another worker's latest. */
    const struct schema *reads[2];
    const struct schema *joins; /* a table that `join` takes, with these needs */
    uint64_t joined_needs;
    uint64_t switched_by;  /* the need that starts it; if 0, that of its table */
    uint64_t restarted_by; /* it starts anew when this need comes or goes */
    /* For rows that change slowly and cost much to find: the collector pauses for at least this
     * long between runs, and no frame waits for it. With 0 it runs at each sample. */
    int64_t pause_ns;
    bool knows_sysroots;     /* otherwise it runs only on this machine */
    bool begins_with_sample; /* it has nothing to do without the loop's tables */
    bool of_opened_process;  /* it starts anew when the user opens another */
    size_t state_size;       /* it gets so much zeroed memory of its own */
    /* Only `collect` is required. A worker's memory goes with it, so it has no `close`. */
    bool (*open)(void *state, const struct collect_request *request, struct error *error);
    void (*collect)(void *state, const struct collect_request *request, struct frame *frame);
    void (*close)(void *state);
    /* In the loop, once the frame has all its tables: completes this one from the others. It may
     * come twice for one frame. `memory` starts as NULL, and lasts until `forget`. */
    void (*join)(void **memory, const struct collect_request *request, struct frame *frame);
    void (*forget)(void *memory);
};
