#include "util/side_jobs.h"

#include <pthread.h>

#include "util/clock.h"

/* With no job ended in so long, those that wait get more threads. */
#define STUCK_NS (5 * NS_PER_MS)
enum { MOST_THREADS = 512, STACK_BYTES = 512 * 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t round_began = PTHREAD_COND_INITIALIZER;
static pthread_cond_t round_ended = PTHREAD_COND_INITIALIZER;
static struct {
    struct side_job *first, *last;
    uint64_t round;
    size_t unfinished; /* of this round */
    size_t threads;
    bool has_spare; /* a thread that waits for the next round */
} jobs;

/* These calls fail only on a lock or attributes that are none. */
static void must(int result)
{
    if (result != 0)
        abort();
}

void side_jobs_add(struct side_job *job)
{
    must(pthread_mutex_lock(&lock));
    job->busy = true;
    job->next = NULL;
    job->round = jobs.round;
    *(jobs.first != NULL ? &jobs.last->next : &jobs.first) = job;
    jobs.last = job;
    jobs.unfinished++;
    must(pthread_mutex_unlock(&lock));
}

/* One thread stays for the next round, since starting one costs more than most rounds' jobs. */
static void *work(void *unused)
{
    must(pthread_mutex_lock(&lock));
    while (jobs.first != NULL || !jobs.has_spare) {
        struct side_job *job = jobs.first;
        if (job == NULL) {
            jobs.has_spare = true;
            must(pthread_cond_wait(&round_began, &lock));
            jobs.has_spare = false;
            continue;
        }
        jobs.first = job->next;
        must(pthread_mutex_unlock(&lock));
        job->run(job);
        must(pthread_mutex_lock(&lock));
        if (job->round == jobs.round && --jobs.unfinished == 0)
            must(pthread_cond_signal(&round_ended));
        job->busy = false;
    }
    jobs.threads--;
    must(pthread_mutex_unlock(&lock));
    return unused;
}

/* If none can be had, the jobs wait for a later round and are late meanwhile. */
static void put_threads_to_work(size_t count)
{
    pthread_attr_t attributes;
    pthread_t thread;
    must(pthread_attr_init(&attributes));
    must(pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED));
    must(pthread_attr_setstacksize(&attributes, STACK_BYTES));
    const struct side_job *job = jobs.first;
    for (size_t i = 0; i < count && job != NULL; i++, job = job->next) {
        if (i == 0 && jobs.has_spare)
            must(pthread_cond_signal(&round_began));
        else if (jobs.threads < MOST_THREADS)
            jobs.threads += pthread_create(&thread, &attributes, work, NULL) == 0;
    }
    must(pthread_attr_destroy(&attributes));
}

void side_jobs_run(int64_t patience_ns)
{
    const int64_t deadline_ns = clock_now_ns() + patience_ns;
    must(pthread_mutex_lock(&lock));
    size_t more_threads = 1;
    for (size_t before = jobs.unfinished; jobs.unfinished > 0 && clock_now_ns() < deadline_ns;) {
        if (jobs.unfinished == before) {
            put_threads_to_work(more_threads);
            more_threads = MIN(2 * more_threads, MOST_THREADS);
        }
        before = jobs.unfinished;
        const struct timespec until = timespec_of(clock_now_ns() + STUCK_NS);
        (void)pthread_cond_clockwait(&round_ended, &lock, CLOCK_MONOTONIC,
                                     &until); /* it may time out */
    }
    /* Whatever still waits may be behind one that has just begun to hang. */
    put_threads_to_work(more_threads);
    jobs.round++;
    jobs.unfinished = 0;
    must(pthread_mutex_unlock(&lock));
}
