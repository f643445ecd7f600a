/* Where frames go: a file, stdout or the screen. Live and in a replay they are the same. To add
 * one, write its file and name it in sink.c. */
#pragma once

#include "model/frame.h"
#include "options.h"
#include "util/poller.h"

struct sink_setup {
    const struct options *options;
    const char *path;
    bool replays; /* no clock is running, so it may block, and must lose nothing */
    const struct column_list *own_columns; /* of a log that is replayed; may be NULL or empty */
    int64_t patience_ns;                   /* to hear whether its file can be used */
};

/* Each is NULL if there is none. */
struct sink_status {
    const char *trouble;      /* what is wrong now */
    const char *notice;       /* to be said once; it lasts until the next status */
    const struct sink *ended; /* it cannot go on, and closing it says why */
};

/* Only `take` is required. */
struct sink {
    size_t path_offset; /* of the option that names its file */
    size_t state_size;  /* it gets so much zeroed memory of its own */
    /* `close` follows, whether or not this succeeds. The setup stays. */
    bool (*open)(void *state, const struct sink_setup *setup, struct error *error);
    uint64_t (*needs)(const void *state);
    void (*take)(void *state, const struct frame *frame);
    /* The last frame again, with a table that came late. */
    void (*amend)(void *state, const struct frame *frame);
    /* Before its loop waits; without a poller, before a replay waits for input. */
    void (*watch)(void *state, struct poller *poller);
    /* Fills in what is still NULL of the trouble and the notice. False if it cannot go on. */
    bool (*report)(void *state, struct sink_status *status);
    /* `complete`: all the samples that were asked for have come. */
    bool (*close)(void *state, bool complete, struct error *error);
};

extern const struct sink sink_log, sink_metrics, sink_recording, sink_stdout;

enum { MOST_SINKS = 8 };

/* A zeroed one has none. It must stay at its address. */
struct sinks {
    struct open_sink {
        const struct sink *sink; /* NULL in a free slot */
        void *state;
        struct sink_setup setup;
    } each[MOST_SINKS];
};

bool sinks_open_one(struct sinks *sinks, const struct sink *sink, struct sink_setup setup,
                    struct error *error);
/* Those whose files the options name, but `except`, which may be NULL. */
bool sinks_open_files(struct sinks *sinks, struct sink_setup setup, const struct sink *except,
                      struct error *error);
bool sinks_write_files(const struct options *options);
/* NULL unless it is open. */
struct open_sink *sinks_find(struct sinks *sinks, const struct sink *sink);
uint64_t sinks_needs(const struct sinks *sinks);
void sinks_take(struct sinks *sinks, const struct frame *frame, bool late);
void sinks_watch(struct sinks *sinks, struct poller *poller);
struct sink_status sinks_status(struct sinks *sinks);
bool sink_close(struct open_sink *open, bool complete, struct error *error);
/* The first failure is the one that is told. */
bool sinks_close(struct sinks *sinks, bool complete, struct error *error);
