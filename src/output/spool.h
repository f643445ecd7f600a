/* Feeds a sink's file from a bounded buffer, by way of a worker. If the buffer overflows or the
 * disk is full, whole samples are dropped and counted. In a replay it writes directly. */
#pragma once

#include "output/sink.h"
#include "util/worker.h"

struct spool;

/* These run in the worker, on its copy of the sink's state. */
struct spool_writer {
    const char *worker_name, *noun;
    /* Each message replaces the file: only the newest waits, and the first write decides whether
     * the file can be used. Such a writer has only `write`. */
    bool replaces;
    bool (*open)(void *state, struct error *error);
    /* The message ends in a NUL, and may be changed. `lost` samples came since the last that was
     * written. */
    bool (*write)(void *state, struct buf message, uint64_t lost, struct error *error);
    void (*close)(void *state);
    void (*amend)(void *state, struct buf message); /* for `spool_amend` */
};

/* The first member of its sink's state, so that the functions below serve as the sink's. */
struct spool {
    struct buf message;  /* for the sink to fill */
    struct error notice; /* a writer may set it, to have it said once */

    const struct spool_writer *writer;
    const struct sink_setup *setup;
    char *path;
    struct worker worker;
    struct spool_progress *progress; /* shared with the worker */
    uint64_t handed, dropped;        /* the second since the last one handed over */
    int64_t caught_up_ns;            /* when the worker last made progress or had nothing to do */
    uint64_t done_then;
    bool answered, refused, waiting;
    struct error refusal, trouble, said;
};

bool spool_open(struct spool *spool, const struct spool_writer *writer,
                const struct sink_setup *setup, struct error *error);
/* Sends the message on its way. */
void spool_send(struct spool *spool);
/* Sends a message that adds to the last sample, if there is room. It is no sample, so neither its
 * loss nor its success is counted. */
void spool_amend(struct spool *spool);
void spool_watch(void *state, struct poller *poller);
bool spool_report(void *state, struct sink_status *status);
/* Waits for the last samples as long as the worker gets on. False if some are lost without a word
 * in the file. */
bool spool_close(void *state, bool complete, struct error *error);
