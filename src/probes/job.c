/* The order of a job's requests, and the loop that issues and times them. */
#include <errno.h>
#include <string.h>

#include "probes/step.h"
#include "util/clock.h"
#include "util/random.h"
#include "util/worker.h"

/* Reading the clock costs 6% of a small cached read, so only one in so many of those is timed. It
 * is a prime, so as not to keep step with read-ahead. */
enum { TIMED_EVERY = 31, SMALL_BLOCK = 16384 };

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
    job->slots = job->span_bytes / step->block_bytes;
    job->pass_ops = job->slots;
    if (step->pattern == PATTERN_STRIDED)
        job->pass_ops = job->slots / blocks_per_stride(step) * blocks_per_run(step) +
                        MIN(job->slots % blocks_per_stride(step), blocks_per_run(step));
    if (step->pass_ops > 0)
        job->pass_ops = MIN(step->pass_ops, job->pass_ops);
    for (job->shuffle_mask = 3; job->shuffle_mask < job->slots - 1;)
        job->shuffle_mask = job->shuffle_mask * 2 + 1;
    job->shuffle = random_next(&seed);
    job->wraps = step->mode != MODE_COLD && !step->appends && !step->once;
}

/* A full-period generator, scrambled by a bijection: every block comes once before any comes twice,
 * so no cache is hit by chance. */
static uint64_t next_shuffled(struct job *job)
{
    const int half = __builtin_popcountll(job->shuffle_mask) / 2;
    for (;;) {
        job->shuffle = (job->shuffle * UINT64_C(6364136223846793005) + 1) & job->shuffle_mask;
        const uint64_t slot = job->shuffle ^ job->shuffle >> half;
        if (slot < job->slots)
            return slot;
    }
}

bool job_has_more(const struct job *job)
{
    return (job->wraps || job->pass_done < job->pass_ops) && job->ops < job->ops_limit &&
           !worker_cancelled;
}

uint64_t job_take_offset(struct job *job)
{
    const struct step *step = job->step;
    if (job->pass_done == job->pass_ops)
        job->pass_done = 0;
    uint64_t slot = job->pass_done++;
    job->ops++;
    if (step->pattern == PATTERN_RANDOM)
        slot = next_shuffled(job);
    else if (step->pattern == PATTERN_STRIDED)
        slot = slot / blocks_per_run(step) * blocks_per_stride(step) + slot % blocks_per_run(step);
    return job->base + slot * step->block_bytes;
}

const char *job_fresh_data(struct job *job)
{
    const uint64_t length = job->step->block_bytes;
    if (job->pool_at + length > job->buffer_bytes)
        job->pool_at = 0;
    char *block = job->buffer + job->pool_at;
    job->pool_at += length;
    /* The pool comes round again, so each use of a page gets a word of its own. */
    for (uint64_t at = 0; at + sizeof(uint64_t) <= length; at += 4096) {
        uint64_t word = 0;
        memcpy(&word, block + at, sizeof word);
        word = random_next(&word);
        memcpy(block + at, &word, sizeof word);
    }
    return block;
}

void job_record(struct job *job, int64_t took_ns)
{
    histogram_add(&job->histogram, (uint64_t)took_ns);
    if (job->sample_count < ROUND_SAMPLES)
        job->samples_us[job->sample_count++] = (float)took_ns / 1000;
}

bool transfer_is_whole(int64_t moved, uint64_t wanted, bool writing)
{
    if (moved >= 0 && moved != (int64_t)wanted)
        errno = writing ? ENOSPC : EIO;
    return moved == (int64_t)wanted;
}

static bool transfer_next(struct job *job)
{
    return job->engine->transfer(job, job_take_offset(job));
}

/* A late request is timed from when it was due, since a stall delays all that queue behind it. */
static bool run_at_rate(struct job *job, int64_t until_ns)
{
    const int64_t origin_ns = clock_now_ns() - job->real_ns;
    for (int64_t now_ns = clock_now_ns(); now_ns < until_ns && job_has_more(job);) {
        int64_t due_ns = origin_ns + (int64_t)((double)job->ops * 1e9 / job->step->rate);
        if (due_ns > now_ns) {
            const struct timespec wake = timespec_of(MIN(due_ns, until_ns));
            if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) != 0 ||
                due_ns >= until_ns)
                return true;
            due_ns = clock_now_ns(); /* oversleeping is not the device's fault */
        }
        if (!transfer_next(job))
            return false;
        now_ns = clock_now_ns();
        job_record(job, now_ns - due_ns);
    }
    return true;
}

bool job_run_serially(struct job *job, int64_t until_ns)
{
    const struct step *step = job->step;
    if (step->rate > 0)
        return run_at_rate(job, until_ns);
    const bool quick = step->mode != MODE_DIRECT && step->pattern != PATTERN_RANDOM &&
                       !step->synchronous && !job->engine->makes_files &&
                       step->block_bytes <= SMALL_BLOCK;
    int64_t before_ns = clock_now_ns();
    while (job_has_more(job)) {
        if (!transfer_next(job))
            return false;
        const int64_t after_ns = clock_now_ns();
        job_record(job, after_ns - before_ns);
        if (after_ns >= until_ns)
            break;
        for (int i = 1; quick && i < TIMED_EVERY && job_has_more(job); i++)
            if (!transfer_next(job))
                return false;
        before_ns = quick ? clock_now_ns() : after_ns;
    }
    return true;
}
