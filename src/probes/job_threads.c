#include "probes/job_threads.h"

#include <errno.h>
#include <stdlib.h>

#include "util/memory.h"

/* Called and left with the lock held. */
static void do_work(struct job_threads *threads, struct job *job)
{
    job_work *const work = threads->work;
    pthread_mutex_unlock(&threads->lock);
    const bool worked = work(job);
    const int reason = errno;
    pthread_mutex_lock(&threads->lock);
    if (!worked && !threads->halted) {
        threads->failure = reason;
        threads->halted = true;
    }
    if (--threads->busy == 0)
        pthread_cond_signal(&threads->done);
}

static void *serve_job(void *argument)
{
    struct job_threads *threads = argument;
    pthread_mutex_lock(&threads->lock);
    struct job *job = &threads->jobs[++threads->claimed];
    for (uint64_t turn = 0;; turn++) {
        while (threads->turn == turn)
            pthread_cond_wait(&threads->given, &threads->lock);
        if (threads->work == NULL)
            break;
        do_work(threads, job);
    }
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

bool job_threads_start(struct job_threads *threads, struct job *jobs, size_t count)
{
    *threads = (struct job_threads){.jobs = jobs,
                                    .threads = memory_new(count, sizeof(pthread_t)),
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .given = PTHREAD_COND_INITIALIZER,
                                    .done = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < count; i++)
        jobs[i].halted = &threads->halted;
    for (; threads->started + 1 < count; threads->started++) {
        errno = pthread_create(&threads->threads[threads->started], NULL, serve_job, threads);
        if (errno != 0)
            return false;
    }
    return true;
}

static void give(struct job_threads *threads, job_work *work)
{
    threads->work = work;
    threads->turn++;
    threads->busy = threads->started + 1;
    pthread_cond_broadcast(&threads->given);
}

bool job_threads_each(struct job_threads *threads, job_work *work)
{
    pthread_mutex_lock(&threads->lock);
    give(threads, work);
    do_work(threads, &threads->jobs[0]);
    while (threads->busy > 0)
        pthread_cond_wait(&threads->done, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
    errno = threads->failure;
    return !threads->halted;
}

void job_threads_stop(struct job_threads *threads)
{
    if (threads->threads == NULL)
        return;
    pthread_mutex_lock(&threads->lock);
    give(threads, NULL);
    pthread_mutex_unlock(&threads->lock);
    while (threads->started > 0)
        if (pthread_join(threads->threads[--threads->started], NULL) != 0)
            abort(); /* it would go on using its job */
    free(threads->threads);
    threads->threads = NULL;
}
