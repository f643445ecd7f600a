/* A probe in its worker, as the loop sees it. A zeroed one has none. */
#pragma once

#include "loop/monitor.h"

struct probe_job {
    struct worker worker;
    struct probe_result *result; /* the latest; NULL before the first probe */
    struct monitor *monitor;     /* gets the notes; may be NULL */
    bool changed;                /* for the caller to clear */
};

bool probe_job_start(struct probe_job *job, const struct probe_request *request,
                     struct error *error);
void probe_job_watch(struct probe_job *job, struct poller *poller);
bool probe_job_is_running(const struct probe_job *job);
/* Cancels it and waits a moment for its last word. On a hung disk none comes; the worker then goes
 * when the kernel lets it. */
void probe_job_cancel(struct probe_job *job, int64_t patience_ns);
void probe_job_free(struct probe_job *job);
