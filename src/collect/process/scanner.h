/* The worker that scans processes and their files, as its parent sees it. A zeroed one is idle. */
#pragma once

#include "model/tables/procs.h"
#include "util/worker.h"

struct scan_request {
    struct timestamp time;
    uint32_t needs;     /* NEED_TOP, NEED_PROCESSES, NEED_CACHED_FILES */
    int32_t opened_pid; /* whose files to list, or 0 */
    bool all;
    bool files_only; /* out of turn, so the rates are left for the next sample */
};

struct scanner {
    struct worker worker;
    struct scan scan;
    int64_t asked_ns; /* when the unanswered request was sent, or 0 */
    struct buf message;
};

/* Starts the worker if need be. False if it cannot, or has not answered the last request. */
bool scanner_ask(struct scanner *scanner, struct scan_request request);
/* To be called when its descriptor is ready. True if scanner->scan has changed. */
bool scanner_pump(struct scanner *scanner);
/* Ends the worker and forgets the scan. */
void scanner_stop(struct scanner *scanner);
