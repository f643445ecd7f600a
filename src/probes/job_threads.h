/* A thread for each job of a step but the first, which is the caller's. A job stays on its thread,
 * since a ring of io_uring takes requests only from the thread that made it. */
#pragma once

#include <pthread.h>

#include "probes/job.h"

typedef bool job_work(struct job *job);

struct job_threads {
    struct job *jobs;
    pthread_t *threads;
    size_t started;
    atomic_bool halted;

    pthread_mutex_t lock; /* over all that follows */
    pthread_cond_t given, done;
    job_work *work; /* NULL ends the threads */
    uint64_t turn;
    size_t claimed, busy;
    int failure;
};

/* Stop them whether or not this succeeds. */
bool job_threads_start(struct job_threads *threads, struct job *jobs, size_t count);
/* Has every job do that at once, and waits for all. On failure errno is that of the first. */
bool job_threads_each(struct job_threads *threads, job_work *work);
/* Does nothing to a zeroed one. */
void job_threads_stop(struct job_threads *threads);
