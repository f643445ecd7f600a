/* The live loop: at each tick it has a frame collected, and gives it to the sinks. Nothing here
 * waits for a disk. */
#pragma once

#include "collect/collection.h"
#include "collect/trace/trace.h"
#include "output/sink.h"

struct monitor {
    /* Set by its user, who calls monitor_adjust after a change. */
    struct collect_request wishes; /* besides those of the options and the sinks */
    int64_t
        patience_ns; /* a frame waits at least so long for its tables, even past the next tick */
    bool shows_any_device; /* keys can widen the options' selection */
    bool traces_if_allowed;

    struct sinks sinks;

    const struct options *options;
    struct collection collection;
    int timer;
    int64_t interval_ns;
    uint64_t samples;
    bool holding; /* a frame waits for its tables */
    int64_t hold_until_ns;
    struct frame notes; /* its events go into the next sample */
    struct error scan_trouble, trace_refusal;
    bool troubled, failed;
    struct error failure;
};

/* Opens the files that the options name, but that of the sink `except`, and takes the first
 * snapshot. The monitor is zeroed but for the user's fields. Close it whether or not this succeeds.
 */
bool monitor_open(struct monitor *monitor, const struct options *options, const struct sink *except,
                  struct error *error);
bool monitor_adjust(struct monitor *monitor, struct error *error);
/* Adds its own descriptors to the poller's, waits once, and does what is due. */
bool monitor_turn(struct monitor *monitor, struct poller *poller, struct error *error);
bool monitor_is_done(const struct monitor *monitor);
bool monitor_set_interval(struct monitor *monitor, int64_t interval_ns, struct error *error);
/* NULL while not tracing. */
struct tracer *monitor_tracer(const struct monitor *monitor);
/* It goes into the next sample. */
void monitor_note(struct monitor *monitor, const char *kind, const char *text);
/* Ends the interval in hand now. */
void monitor_sample_now(struct monitor *monitor);
/* Does so if notes are waiting, for a file that is about to be closed. */
void monitor_flush_notes(struct monitor *monitor);
/* That of the sinks, and of the scan that they depend on. */
struct sink_status monitor_status(struct monitor *monitor);
/* Says on stderr what is new in the status. False if a sink cannot go on. */
bool monitor_warn(struct monitor *monitor);
/* Keeps dmon's own pages in memory where that is permitted, so that it needs no disk to go on. */
void monitor_lock_memory(void);
bool monitor_close(struct monitor *monitor, struct error *error);
