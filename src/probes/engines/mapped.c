/* Reads by copying from a mapping. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "probes/job.h"

/* An I/O error, or a file that has shrunk, comes as SIGBUS. */
static sigjmp_buf recovery;

static void recover(int signal_number)
{
    (void)signal_number;
    siglongjmp(recovery, 1);
}

static void unmap(struct job *job)
{
    /* Neither call can fail on a mapping and a signal that exist. */
    (void)munmap(job->state, job->span_bytes);
    (void)signal(SIGBUS, SIG_DFL);
}

static bool map(struct job *job)
{
    job->state = mmap(NULL, job->span_bytes, PROT_READ, MAP_SHARED, job->fd, 0);
    if (job->state == MAP_FAILED)
        return false;
    /* The descriptor's advice doubles the window; MADV_SEQUENTIAL would change its shape too. */
    const int advice = job->step->advice == ADVICE_OFF ? MADV_RANDOM : MADV_NORMAL;
    const struct sigaction action = {.sa_handler = recover, .sa_flags = SA_NODEFER};
    if (madvise(job->state, job->span_bytes, advice) == 0 && sigaction(SIGBUS, &action, NULL) == 0)
        return true;
    unmap(job);
    return false;
}

static bool copy_block(struct job *job, const struct io_request *request)
{
    if (sigsetjmp(recovery, 0) != 0) {
        errno = EIO;
        return false;
    }
    memcpy(request->data, (const char *)job->state + request->offset, request->length);
    return true;
}

const struct engine engine_mapped = {
    .name = "mmap", .open = map, .transfer = copy_block, .close = unmap};
