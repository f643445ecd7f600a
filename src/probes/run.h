/* A step while it runs. It is a few rounds, whose spread shows how steady it was. Within a round,
 * only the requests are timed, not what prepares the cache for them. */
#pragma once

#include "probes/job_threads.h"
#include "probes/session.h"

/* How long to wait for requests in flight: the last one's accounting, or a tail of read-ahead. */
#define SETTLE_NS (5 * NS_PER_MS)
#define SETTLE_CACHED_NS (300 * NS_PER_MS)

/* The requests of one direction, of all jobs of a part. */
struct op_totals {
    uint64_t ops;
    struct histogram histogram;
    size_t rounds;
    double round_ops_s[MAX_ROUNDS], round_p50_us[MAX_ROUNDS], round_p99_us[MAX_ROUNDS];
};

/* The step's own jobs, or those of one beside it. */
struct part {
    const struct step *step;
    struct job *jobs;
    int64_t real_ns, noted_ns; /* in all, and up to the round at hand */
    struct op_totals totals[DIRECTIONS];
};

struct run {
    struct session *session;
    const struct step *step;
    struct part parts[MOST_PARTS];
    struct job *jobs;
    size_t part_count, job_count;
    struct job_threads threads;
    char skip[160]; /* why it cannot run, or "" */
    bool interleaved;
    int64_t timed_ns; /* since the start, in all measurements */

    /* Of the measurement at hand. */
    int64_t time_ns, spent_ns, real_ns, sync_ns;
    double user_s, sys_s;
    struct probe_counters counters;
    struct counter_delta delta;
};

/* run_setup.c. All that return false leave the reason in errno. */

/* The run must be zeroed. End it whether or not this succeeds. */
bool run_start(struct run *run, struct session *session, const struct step *step);
/* Makes the files and the cache ready for the jobs to go over their spans. */
bool run_begin_pass(struct run *run);
void run_end(struct run *run);

/* run_rounds.c */

/* Forgets the figures so far. The jobs go on from where they are. */
void run_begin_measurement(struct run *run, int64_t time_ns);
bool run_round(struct run *run, size_t round, size_t rounds);

/* run_rows.c */

/* Checks the measurement against the counters, and adds its rows. */
enum distrust run_add_rows(struct run *run, struct outcome *outcome);
/* Adds the warnings that go with rows that are kept. */
void run_warn(const struct run *run, const struct outcome *outcome);
