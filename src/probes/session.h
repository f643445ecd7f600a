/* One run of a probe, inside its worker: the target, the result so far, and the driver of its
 * steps. */
#pragma once

#include "probes/job.h"
#include "probes/room.h"
#include "probes/trust.h"

#define WRITES_NEED_DIRECTORY "writes need a directory for their scratch file"

struct session {
    struct probe_request request; /* with the probe's defaults filled in */
    struct target target;
    struct verifier verifier;
    struct room room;
    uint64_t working_set_bytes;
    uint32_t write_pct; /* by --write, --mix, or the probe's default */
    uint64_t runs_started;
    struct probe_result result;
    bool verdict_is_of_trusted_rows;
    struct error leftover; /* what could not be removed after a failure, to be told with it */
};

/* What a probe may want to know of a step, beyond its first row. */
struct outcome {
    struct probe_row *row; /* the first: each part has one for its reads, then one for its writes */
    size_t row_count;
    struct histogram histogram;      /* of the first part */
    double round_p50_us[MAX_ROUNDS]; /* of the first row */
    size_t rounds;
};

/* The worker's main function. It sends the result to the parent whenever that has changed. */
void session_main(void *request);
bool session_prepare(struct session *session, struct error *error);
/* Says what it does now, and sends the result. */
void session_report(struct session *session, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Adds a sentence to the verdict. */
void session_say(struct session *session, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Sets a figure of the summary that comes from that row, and so is as steady as it. */
void session_set(struct session *session, const char *key, double number,
                 const struct probe_row *row);
/* Adds the step's rows, and returns the first. `skip` is why it did not run, or "". */
struct probe_row *session_add_rows(struct session *session, const struct step *step,
                                   const char *skip);

/* For a probe that has use for one alone. They warn if more were asked for. */
uint64_t session_first_block(struct session *session);
uint32_t session_first_depth(struct session *session);
/* Calls `run` with each block size at each depth, until one fails. */
bool session_each_load(struct session *session, size_t rows_of_each,
                       bool (*run)(struct session *session, uint64_t block_bytes, uint32_t depth));
/* Random requests in the mode, the mix and the jobs asked for. Writes through the cache are
 * synchronous, or they would not reach the disk. */
struct step session_random_step(const struct session *session, uint64_t block_bytes,
                                uint32_t depth);

/* Prepares the cache, times the requests, checks them against the counters and adds the step's
 * rows. Returns the first, or NULL after an error or a cancellation. `outcome` may be NULL. */
struct probe_row *driver_run(struct session *session, const struct step *step,
                             struct outcome *outcome);
/* The same for several steps whose rounds take turns, so that a drift hits them all alike. */
bool driver_interleave(struct session *session, const struct step *steps, size_t count,
                       size_t rounds, struct outcome *outcomes);
/* The same for a step that goes on without a pause, with rows for each slice of its time. It fills
 * an empty curve. */
bool driver_run_in_slices(struct session *session, const struct step *step, size_t slices,
                          struct speed_curve *curve);
