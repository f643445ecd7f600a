/* One run of a probe, inside its worker: the target, the result so far, and the driver of its
 * steps. */
#pragma once

#include "probes/trust.h"

struct session {
    struct probe_request request; /* with the probe's defaults filled in */
    struct target target;
    struct verifier verifier;
    uint64_t working_set_bytes;
    struct probe_result result;
    struct error leftover; /* what could not be removed after a failure, to be told with it */
};

/* What a probe may want to know of a step, beyond its row. */
struct outcome {
    struct probe_row *row;
    struct histogram histogram;
    double round_p50_us[MAX_ROUNDS];
    size_t rounds;
};

/* The worker's main function. It sends the result to the parent whenever that has changed. */
void session_main(void *request);
/* Says what it does now, and sends the result. */
void session_report(struct session *session, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Adds a sentence to the verdict. */
void session_say(struct session *session, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Adds a row that says why the step did not run. */
struct probe_row *session_skip(struct session *session, const struct step *step,
                               const char *reason);
struct probe_row *session_add_row(struct session *session, const struct step *step);

/* Prepares the cache, times the requests, checks them against the counters and adds the step's row.
 * Returns that row, or NULL after an error or a cancellation. `outcome` may be NULL. */
struct probe_row *driver_run(struct session *session, const struct step *step,
                             struct outcome *outcome);
/* The same for several steps whose rounds take turns, so that a drift hits them all alike. */
bool driver_interleave(struct session *session, const struct step *steps, size_t count,
                       size_t rounds, struct outcome *outcomes);

/* "PREFIX-4k". */
void step_name(struct step *step, const char *prefix, uint64_t bytes);
/* Of an array that it sorts; unknown if that is empty. */
double median_of(double *values, size_t count);
