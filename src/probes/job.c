#include "probes/job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/random.h"
#include "util/worker.h"

/* Reading the clock costs 6% of a small cached read, so only one in so many of those is timed. It
 * is a prime, so as not to keep step with read-ahead. */
enum { TIMED_EVERY = 31, SMALL_BLOCK = 16384 };

/* A writer takes its blocks in turn from at least so much random data, which is more than a
 * filesystem compresses as one piece. */
#define LEAST_POOLS_BYTES MIB

bool job_allocate(struct job *job, uint64_t seed)
{
    const struct step *step = job->step;
    const uint32_t depth = step_depth(step);
    const uint64_t round_bytes = depth * step->block_bytes;
    const uint64_t read_bytes = step_makes(step, OP_READ) ? round_bytes : 0;
    if (step_makes(step, OP_WRITE))
        job->pool_bytes = (LEAST_POOLS_BYTES + round_bytes - 1) / round_bytes * step->block_bytes;
    job->buffer_bytes = read_bytes + depth * job->pool_bytes;
    job->buffer = io_buffer_new(job->buffer_bytes, seed);
    if (job->buffer == NULL)
        return false;
    job->pools = job->buffer + read_bytes;
    job->pool_at = memory_new(depth, sizeof *job->pool_at);
    return true;
}

void job_free(struct job *job)
{
    io_close(&job->own_file);
    free(job->buffer);
    free(job->pool_at);
    free(job->curve);
}

static uint64_t blocks_per_run(const struct step *step)
{
    return MAX(STRIDE_RUN_BYTES / step->block_bytes, 1);
}

static uint64_t blocks_per_stride(const struct step *step)
{
    return blocks_per_run(step) * (STRIDE_BYTES / STRIDE_RUN_BYTES);
}

void job_plan_passes(struct job *job, uint64_t seed)
{
    const struct step *step = job->step;
    job->blocks = job->span_bytes / step->block_bytes;
    job->pass_ops = job->blocks;
    if (step->pattern == PATTERN_STRIDED)
        job->pass_ops = job->blocks / blocks_per_stride(step) * blocks_per_run(step) +
                        MIN(job->blocks % blocks_per_stride(step), blocks_per_run(step));
    if (step->pass_ops > 0)
        job->pass_ops = MIN(step->pass_ops, job->pass_ops);
    for (job->shuffle_mask = 3; job->shuffle_mask < job->blocks - 1;)
        job->shuffle_mask = job->shuffle_mask * 2 + 1;
    job->shuffle = random_next(&seed);
    job->dice = random_next(&seed);
    job->wraps = step->mode != MODE_COLD && !step->appends && !step->once;
}

/* A full-period generator, scrambled by a bijection: every block comes once before any comes twice,
 * so no cache is hit by chance. */
static uint64_t next_shuffled(struct job *job)
{
    const int half = __builtin_popcountll(job->shuffle_mask) / 2;
    for (;;) {
        job->shuffle = (job->shuffle * UINT64_C(6364136223846793005) + 1) & job->shuffle_mask;
        const uint64_t block = job->shuffle ^ job->shuffle >> half;
        if (block < job->blocks)
            return block;
    }
}

bool job_has_more(const struct job *job)
{
    return (job->wraps || job->pass_done < job->pass_ops) && job->ops < job->ops_limit &&
           !worker_cancelled && !atomic_load_explicit(job->halted, memory_order_relaxed);
}

static uint64_t next_block(struct job *job)
{
    const struct step *step = job->step;
    if (job->pass_done == job->pass_ops)
        job->pass_done = 0;
    const uint64_t turn = job->pass_done++;
    if (step->pattern == PATTERN_RANDOM)
        return next_shuffled(job);
    if (step->pattern == PATTERN_STRIDED)
        return turn / blocks_per_run(step) * blocks_per_stride(step) + turn % blocks_per_run(step);
    return turn;
}

static enum op next_op(struct job *job)
{
    const uint32_t write_pct = job->step->write_pct;
    if (write_pct == 0)
        return OP_READ;
    return random_next(&job->dice) % ALL_WRITES < write_pct ? OP_WRITE : OP_READ;
}

static char *fresh_data(struct job *job, uint32_t slot)
{
    const uint64_t length = job->step->block_bytes;
    uint64_t *pool_at = &job->pool_at[slot];
    char *block = job->pools + slot * job->pool_bytes + *pool_at;
    *pool_at = *pool_at + length < job->pool_bytes ? *pool_at + length : 0;
    /* The pool comes round again, so each use of a page gets a word of its own. */
    for (uint64_t at = 0; at + sizeof(uint64_t) <= length; at += 4096) {
        uint64_t word = 0;
        memcpy(&word, block + at, sizeof word);
        word = random_next(&word);
        memcpy(block + at, &word, sizeof word);
    }
    return block;
}

struct io_request job_next_request(struct job *job, uint32_t slot)
{
    const uint64_t length = job->step->block_bytes;
    const enum op op = next_op(job);
    job->ops++;
    job->figures[op].ops++;
    return (struct io_request){
        op, job->base + next_block(job) * length, step_request_bytes(job->step, op),
        op == OP_WRITE ? fresh_data(job, slot) : job->buffer + slot * length};
}

void job_record(struct job *job, enum op op, int64_t since_ns, int64_t now_ns)
{
    struct job_figures *figures = &job->figures[op];
    histogram_add(&figures->histogram, (uint64_t)(now_ns - since_ns));
    if (figures->sample_count < ROUND_SAMPLES)
        figures->samples_us[figures->sample_count++] = (float)(now_ns - since_ns) / 1000;
    if (job->curve != NULL)
        speed_curve_add(job->curve, now_ns - job->origin_ns, step_request_bytes(job->step, op));
}

bool transfer_is_whole(int64_t moved, uint64_t wanted, enum op op)
{
    if (moved >= 0 && moved != (int64_t)wanted)
        errno = op == OP_WRITE ? ENOSPC : EIO;
    return moved == (int64_t)wanted;
}

/* Sets `now_ns` to when it ended. */
static bool transfer_timed(struct job *job, int64_t since_ns, int64_t *now_ns)
{
    const struct io_request request = job_next_request(job, 0);
    if (!job->engine->transfer(job, &request))
        return false;
    *now_ns = clock_now_ns();
    job_record(job, request.op, since_ns, *now_ns);
    return true;
}

static bool transfer_untimed(struct job *job, int count)
{
    for (int i = 0; i < count && job_has_more(job); i++) {
        const struct io_request request = job_next_request(job, 0);
        if (!job->engine->transfer(job, &request))
            return false;
    }
    return true;
}

/* A late request is timed from when it was due, since a stall delays all that queue behind it. */
static bool run_at_rate(struct job *job)
{
    for (int64_t now_ns = clock_now_ns(); now_ns < job->until_ns && job_has_more(job);) {
        const uint64_t turn = job->ops * step_jobs(job->step) + job->number;
        int64_t due_ns = job->origin_ns + (int64_t)((double)turn * 1e9 / job->step->rate);
        if (due_ns > now_ns) {
            const struct timespec wake = timespec_of(MIN(due_ns, job->until_ns));
            if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) != 0 ||
                due_ns >= job->until_ns)
                return true;
            due_ns = clock_now_ns(); /* oversleeping is not the device's fault */
        }
        if (!transfer_timed(job, due_ns, &now_ns))
            return false;
    }
    return true;
}

static bool run_serially(struct job *job)
{
    const struct step *step = job->step;
    const bool quick = step->mode != MODE_DIRECT && step->pattern != PATTERN_RANDOM &&
                       !step->synchronous && !job->engine->makes_files &&
                       step->block_bytes <= SMALL_BLOCK;
    for (int64_t now_ns = clock_now_ns(); job_has_more(job);) {
        if (!transfer_timed(job, now_ns, &now_ns))
            return false;
        if (now_ns >= job->until_ns)
            break;
        if (!quick)
            continue;
        if (!transfer_untimed(job, TIMED_EVERY - 1))
            return false;
        now_ns = clock_now_ns();
    }
    return true;
}

bool job_run(struct job *job)
{
    if (job->engine->run != NULL)
        return job->engine->run(job);
    return job->step->rate > 0 ? run_at_rate(job) : run_serially(job);
}
