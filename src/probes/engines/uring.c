/* Keeps several requests in flight through io_uring. liburing returns -errno, and sets no errno. */
#include <errno.h>
/* liburing 0.7 uses the keyword typeof, which strict C17 lacks. */
#define typeof __typeof__
#include <liburing.h>

#include "probes/job.h"
#include "util/clock.h"
#include "util/memory.h"

/* Older headers lack these, and an older kernel refuses or does not report them. */
#ifndef IORING_SETUP_DEFER_TASKRUN
#define IORING_SETUP_SINGLE_ISSUER (1U << 12)
#define IORING_SETUP_DEFER_TASKRUN (1U << 13)
#endif
#ifndef IORING_FEAT_NATIVE_WORKERS
#define IORING_FEAT_NATIVE_WORKERS (1U << 9)
#endif

struct ring {
    struct io_uring uring;
    bool fixed_buffer;
    struct slot {
        int64_t started_ns;
        enum op op;
    } slots[];
};

static bool succeeded(int result)
{
    if (result < 0)
        errno = -result;
    return result >= 0;
}

static void close_ring(struct job *job)
{
    struct ring *ring = job->state;
    /* The kernel takes a ring down later, and its file would keep the filesystem busy till then. */
    (void)io_uring_unregister_files(&ring->uring); /* it may have none */
    io_uring_queue_exit(&ring->uring);
    free(ring);
}

static bool open_ring(struct job *job)
{
    const uint32_t depth = job->step->depth;
    struct ring *ring = memory_new(1, sizeof *ring + depth * sizeof(struct slot));
    /* Completions are then handled when they are asked for, without interrupting the task. */
    int result = io_uring_queue_init(depth, &ring->uring,
                                     IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
    if (result == -EINVAL)
        result = io_uring_queue_init(depth, &ring->uring, 0);
    if (result < 0) {
        free(ring);
        return succeeded(result);
    }
    /* Pinning the buffer once saves doing so per request; the locked-memory limit may forbid it. */
    const struct iovec all = {job->buffer, job->buffer_bytes};
    ring->fixed_buffer = io_uring_register_buffers(&ring->uring, &all, 1) == 0;
    job->state = ring;
    result = io_uring_register_files(&ring->uring, &job->fd, 1);
    if (result < 0)
        close_ring(job);
    return succeeded(result);
}

static void queue_request(struct job *job, uint32_t slot, int64_t now_ns)
{
    static const int opcodes[2][DIRECTIONS] = {{IORING_OP_READ, IORING_OP_WRITE},
                                               {IORING_OP_READ_FIXED, IORING_OP_WRITE_FIXED}};
    struct ring *ring = job->state;
    const struct io_request request = job_next_request(job, slot);
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring->uring); /* there is one for each slot */
    io_uring_prep_rw(opcodes[ring->fixed_buffer][request.op], entry, 0, request.data,
                     (uint32_t)request.length, request.offset);
    entry->flags = IOSQE_FIXED_FILE;
    entry->user_data = slot;
    ring->slots[slot] = (struct slot){now_ns, request.op};
}

/* Returns 0, or the request's errno. */
static int take_result(struct job *job, const struct io_uring_cqe *done, int64_t now_ns)
{
    const struct ring *ring = job->state;
    const struct slot *slot = &ring->slots[done->user_data];
    job_record(job, slot->op, slot->started_ns, now_ns);
    if (done->res < 0)
        return -done->res;
    return transfer_is_whole(done->res, step_request_bytes(job->step, slot->op), slot->op) ? 0
                                                                                           : errno;
}

static bool run_ring(struct job *job)
{
    struct ring *ring = job->state;
    uint32_t in_flight = 0;
    int failure = 0;
    for (const int64_t now_ns = clock_now_ns(); in_flight < job->step->depth && job_has_more(job);)
        queue_request(job, in_flight++, now_ns);
    /* Even after a failure, every request must end before the buffer is freed. */
    while (in_flight > 0) {
        const int result = io_uring_submit_and_wait(&ring->uring, 1);
        if (result < 0 && result != -EINTR && result != -EAGAIN)
            return succeeded(result);
        const int64_t now_ns = clock_now_ns();
        struct io_uring_cqe *done = NULL; /* from liburing 2.10 it cannot be const */
        uint32_t head = 0;
        uint32_t seen = 0;
        io_uring_for_each_cqe(&ring->uring, head, done)
        {
            seen++;
            if (failure == 0)
                failure = take_result(job, done, now_ns);
            if (failure == 0 && now_ns < job->until_ns && job_has_more(job))
                queue_request(job, (uint32_t)done->user_data, now_ns);
            else
                in_flight--;
        }
        io_uring_cq_advance(&ring->uring, seen);
    }
    return succeeded(-failure);
}

const struct engine engine_uring = {.name = "io_uring",
                                    .open = open_ring,
                                    .run = run_ring,
                                    .sync = engine_sync_file,
                                    .close = close_ring};

const struct engine *engine_for_depth(void)
{
    /* Docker's default profile and kernel.io_uring_disabled refuse it. Before Linux 5.12 its
     * workers were not the caller's threads, so the caller's counters could not prove their I/O. */
    struct io_uring ring;
    struct io_uring_params offered = {0};
    if (io_uring_queue_init_params(1, &ring, &offered) < 0)
        return &engine_threads;
    io_uring_queue_exit(&ring);
    return (offered.features & IORING_FEAT_NATIVE_WORKERS) != 0 ? &engine_uring : &engine_threads;
}
