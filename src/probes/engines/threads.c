/* Keeps several reads in flight with a thread for each, where io_uring is refused. */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "probes/step.h"
#include "util/clock.h"
#include "util/memory.h"

#define STACK_BYTES (256 * KIB)

struct readers {
    struct job *job;
    int64_t until_ns;
    pthread_mutex_t lock; /* over the job and the two fields below */
    uint32_t count;
    int failure;
};

static void *read_until_done(void *argument)
{
    struct readers *readers = argument;
    struct job *job = readers->job;
    const uint64_t length = job->step->block_bytes;
    pthread_mutex_lock(&readers->lock);
    char *buffer = job->buffer + readers->count++ * length;
    for (int64_t after_ns = 0;
         after_ns < readers->until_ns && readers->failure == 0 && job_has_more(job);) {
        const uint64_t offset = job_take_offset(job);
        pthread_mutex_unlock(&readers->lock);
        const int64_t before_ns = clock_now_ns();
        const bool whole =
            transfer_is_whole(pread(job->fd, buffer, length, (off_t)offset), length, false);
        const int failure = whole ? 0 : errno;
        after_ns = clock_now_ns();
        pthread_mutex_lock(&readers->lock);
        job_record(job, after_ns - before_ns);
        if (readers->failure == 0)
            readers->failure = failure;
    }
    pthread_mutex_unlock(&readers->lock);
    return NULL;
}

static bool run_threads(struct job *job, int64_t until_ns)
{
    struct readers readers = {.job = job, .until_ns = until_ns, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_attr_t attributes;
    errno = pthread_attr_init(&attributes);
    if (errno != 0)
        return false;
    pthread_t *threads = memory_new(job->step->depth, sizeof *threads);
    uint32_t started = 0;
    int failure = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (failure == 0 && started < job->step->depth) {
        failure = pthread_create(&threads[started], &attributes, read_until_done, &readers);
        if (failure == 0)
            started++;
    }
    while (started > 0)
        if (pthread_join(threads[--started], NULL) != 0)
            abort(); /* it would go on using the buffer */
    pthread_attr_destroy(&attributes);
    free(threads);
    errno = failure != 0 ? failure : readers.failure;
    return errno == 0;
}

const struct engine engine_threads = {.name = "threads", .run = run_threads};
