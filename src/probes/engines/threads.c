/* Keeps several requests in flight with a thread for each, where io_uring cannot serve. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "probes/job.h"
#include "util/clock.h"
#include "util/memory.h"

#define STACK_BYTES (256 * KIB)

struct slots {
    struct job *job;
    pthread_mutex_t lock; /* over the job and the two fields below */
    uint32_t count;
    int failure;
};

static void *transfer_until_done(void *argument)
{
    struct slots *slots = argument;
    struct job *job = slots->job;
    pthread_mutex_lock(&slots->lock);
    const uint32_t slot = slots->count++;
    for (int64_t after_ns = 0;
         after_ns < job->until_ns && slots->failure == 0 && job_has_more(job);) {
        const struct io_request request = job_next_request(job, slot);
        pthread_mutex_unlock(&slots->lock);
        const int64_t before_ns = clock_now_ns();
        const int failure = engine_plain.transfer(job, &request) ? 0 : errno;
        after_ns = clock_now_ns();
        pthread_mutex_lock(&slots->lock);
        job_record(job, request.op, before_ns, after_ns);
        if (slots->failure == 0)
            slots->failure = failure;
    }
    pthread_mutex_unlock(&slots->lock);
    return NULL;
}

static bool run_threads(struct job *job)
{
    struct slots slots = {.job = job, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_attr_t attributes;
    errno = pthread_attr_init(&attributes);
    if (errno != 0)
        return false;
    pthread_t *threads = memory_new(job->step->depth, sizeof *threads);
    uint32_t started = 0;
    int failure = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (failure == 0 && started < job->step->depth) {
        failure = pthread_create(&threads[started], &attributes, transfer_until_done, &slots);
        if (failure == 0)
            started++;
    }
    while (started > 0)
        if (pthread_join(threads[--started], NULL) != 0)
            abort(); /* it would go on using the buffer */
    pthread_attr_destroy(&attributes);
    free(threads);
    errno = failure != 0 ? failure : slots.failure;
    return errno == 0;
}

const struct engine engine_threads = {
    .name = "threads", .run = run_threads, .sync = engine_sync_file};
