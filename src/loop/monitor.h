/* The live pipeline: at each tick a frame is made, completed by tracing and the scan of processes,
 * and given to the log, the Prometheus file and whoever shows it. Nothing here waits for a disk. */
#pragma once

#include "cli/options.h"
#include "collect/process/scanner.h"
#include "collect/sampler.h"
#include "collect/trace/trace.h"
#include "formats/write/prometheus.h"
#include "sinks/log.h"
#include "sinks/metrics.h"

enum { LIVE_FINDINGS = 64 };

struct monitor {
    /* Set by its user, at any time. The callbacks may be NULL. */
    uint32_t needs;
    int32_t opened_pid;
    int64_t
        scan_patience_ns; /* a frame waits at least so long for its scan, even past the next tick */
    bool follows;         /* tracing will be asked to follow a command */
    void (*on_frame)(void *context, const struct frame *frame);
    void (*on_scan)(void *context); /* a scan that came out of turn */
    void *context;

    const struct options *options;
    struct sampler sampler;
    bool sampling;
    int timer;
    int64_t interval_ns;
    uint64_t samples;
    struct tracer *tracer; /* NULL while not tracing */
    struct scanner scanner;
    struct scan processes; /* the scan joined with the trace */
    bool processes_fresh;  /* they belong to the latest frame */
    bool holding;          /* a frame waits for its scan */
    int64_t hold_until_ns;
    struct findings findings; /* for the metrics */
    struct buf notes;         /* kinds and texts in turn, each with its NUL */
    struct listing selected;
    struct logger logger;
    struct exporter exporter;
    struct prometheus_totals totals;
    char top_trouble[200];
    bool failed;
    struct error failure;
};

/* Opens what the options ask for, and takes the first snapshot. The monitor is zeroed but for the
 * user's fields. Close it whether or not this succeeds. */
bool monitor_open(struct monitor *monitor, const struct options *options, bool exports,
                  struct error *error);
/* Adds its own descriptors to the poller's, waits once, and does what is due. */
bool monitor_turn(struct monitor *monitor, struct poller *poller, struct error *error);
bool monitor_is_done(const struct monitor *monitor);
bool monitor_set_interval(struct monitor *monitor, int64_t interval_ns, struct error *error);
bool monitor_start_log(struct monitor *monitor, const char *path, int64_t patience_ns,
                       struct error *error);
bool monitor_stop_log(struct monitor *monitor, struct error *error);
bool monitor_toggle_trace(struct monitor *monitor, struct error *error);
/* It goes into the next sample. */
void monitor_note(struct monitor *monitor, const char *kind, const char *text);
/* Asks at once for what `needs` and `opened_pid` newly want. */
void monitor_scan_now(struct monitor *monitor);
/* Ends the interval in hand now. */
void monitor_sample_now(struct monitor *monitor);
/* What is wrong with the files being written, or with --top; or NULL. */
const char *monitor_trouble(struct monitor *monitor);
/* Keeps dmon's own pages in memory where that is permitted, so that it needs no disk to go on. */
void monitor_lock_memory(void);
/* Sets the error only if it is empty, so that the first failure is the one that is told. */
void monitor_close(struct monitor *monitor, struct error *error);
