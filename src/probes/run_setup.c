/* A run's jobs, and the descriptors and the state of the cache that each pass needs. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/files/extents.h"
#include "collect/files/residency.h"
#include "probes/run.h"
#include "util/io.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/worker.h"

#define MOST_BUFFER GIB

static int open_flags(const struct job *job)
{
    const struct step *step = job->step;
    int flags = O_RDONLY;
    if (step_makes(step, OP_WRITE))
        flags = step_makes(step, OP_READ) ? O_RDWR : O_WRONLY;
    if (step->synchronous && !job->engine->syncs_itself)
        flags |= O_DSYNC;
    return step->mode == MODE_DIRECT ? flags | O_DIRECT : flags;
}

/* The same part of the device as the file lies on, since a thin or trimmed part answers faster. */
static bool open_device(struct run *run, struct job *job)
{
    struct error reason;
    const struct target *target = job->target;
    job->fd = target_open_device(target, &reason);
    if (job->fd < 0) {
        text_copy_elided(run->skip, sizeof run->skip, reason.text);
        return true;
    }
    struct stretch stretch = {0, target->length_bytes};
    if (target->kind != TARGET_DEVICE)
        stretch = extents_longest_stretch(target->fd);
    job->base = stretch.start;
    job->span_bytes = MIN(job->span_bytes, stretch.length);
    if (job->span_bytes < job->step->block_bytes)
        text_copy(
            run->skip, sizeof run->skip,
            "the filesystem names no place where a whole block of the file lies on the device");
    return fcntl(job->fd, F_SETFL, open_flags(job)) == 0;
}

static int reopen_file(const struct job *job, int flags)
{
    if (job->own_file >= 0)
        return scratch_reopen(job->own_file, flags);
    return target_reopen(job->target, flags);
}

static bool open_source(struct run *run, struct job *job)
{
    const struct step *step = job->step;
    if (job->engine->makes_files)
        return true;
    if (step->source == SOURCE_DEVICE)
        return open_device(run, job);
    if (step->source != SOURCE_TARGET)
        job->fd =
            open(step->source == SOURCE_NULL ? "/dev/null" : "/dev/zero", O_RDONLY | O_CLOEXEC);
    else
        job->fd = reopen_file(job, open_flags(job));
    if (job->fd < 0 && errno == EINVAL && step->mode == MODE_DIRECT) {
        run->session->target.direct_is_real = false;
        job->fd = reopen_file(job, open_flags(job) & ~O_DIRECT);
    }
    return job->fd >= 0;
}

static bool read_through(const struct job *job)
{
    const uint64_t chunk =
        MIN(MIB, job->span_bytes / job->step->block_bytes * job->step->block_bytes);
    char *buffer = io_buffer_new(chunk, 0);
    bool read = buffer != NULL;
    for (uint64_t at = 0; read && at < job->span_bytes && !worker_cancelled; at += chunk)
        read = pread(job->fd, buffer, chunk, (off_t)(job->base + at)) >= 0;
    const int reason = errno;
    free(buffer);
    errno = reason;
    return read;
}

static bool close_engine(struct job *job)
{
    if (job->has_state && job->engine->close != NULL)
        job->engine->close(job);
    job->has_state = false;
    return true;
}

/* An engine is closed by the thread that opened it, since a ring obeys no other. */
static void end_pass(struct run *run)
{
    const int reason = errno;
    if (run->threads.threads != NULL)
        job_threads_each(&run->threads, close_engine);
    for (size_t i = 0; i < run->job_count; i++)
        io_close(&run->jobs[i].fd);
    errno = reason;
}

/* Of a file all must go, since a range that cuts a large folio frees none of it; a device's other
 * pages are its filesystem's. */
static bool evict(const struct job *job)
{
    if (job->step->source == SOURCE_DEVICE || job->target->kind == TARGET_DEVICE)
        return residency_evict(job->fd, job->base, job->span_bytes + 64 * MIB);
    return residency_evict(job->fd, 0, 0);
}

static bool prepare_file(const struct job *job)
{
    static const int advice[] = {POSIX_FADV_NORMAL, POSIX_FADV_RANDOM, POSIX_FADV_SEQUENTIAL};
    const struct step *step = job->step;
    if (step->mode == MODE_COLD && !evict(job))
        return false;
    if (step->appends && ftruncate(job->fd, 0) != 0)
        return false;
    const bool fills_cache = (step->mode == MODE_WARM || step->primes) && job->fd >= 0;
    if (fills_cache && !read_through(job))
        return false;
    if (step->advice == ADVICE_NORMAL)
        return true;
    errno = posix_fadvise(job->fd, 0, 0, advice[step->advice]);
    return errno == 0;
}

static bool open_engine(struct job *job)
{
    job->pass_done = 0;
    job->has_state = job->engine->open == NULL || job->engine->open(job);
    return job->has_state;
}

/* Each pass gets a new descriptor, since a file takes its read-ahead state when it is opened. */
bool run_begin_pass(struct run *run)
{
    struct probe_counters ignored;
    end_pass(run);
    if (run->step->mode == MODE_COLD) /* pages that are still being read ahead cannot go */
        verifier_read(&run->session->verifier, SETTLE_CACHED_NS, &ignored);
    for (size_t i = 0; i < run->job_count; i++) {
        const bool has_source = open_source(run, &run->jobs[i]);
        if (run->skip[0] != '\0')
            return true;
        if (!has_source || !prepare_file(&run->jobs[i]))
            return false;
    }
    return job_threads_each(&run->threads, open_engine);
}

static uint64_t span_of(const struct session *session, const struct step *step)
{
    return step->span_bytes > 0 ? step->span_bytes : session->working_set_bytes;
}

static void check_feasible(struct run *run, const struct step *step)
{
    const struct target *target = &run->session->target;
    const uint64_t block = step->block_bytes;
    const uint64_t span = span_of(run->session, step);
    if (step_makes(step, OP_WRITE) && target->kind != TARGET_DIRECTORY)
        text_copy(run->skip, sizeof run->skip, WRITES_NEED_DIRECTORY);
    else if (span < block * step_jobs(step))
        text_format(run->skip, sizeof run->skip, "the working set, %s, is shorter than a block%s",
                    say_bytes((double)span).text, step->jobs > 1 ? " for each job" : "");
    else if (step->mode == MODE_DIRECT && block % target->alignment_bytes != 0)
        text_format(run->skip, sizeof run->skip,
                    "direct I/O here needs a multiple of %" PRIu32 " bytes",
                    target->alignment_bytes);
    else if (block * step_depth(step) * step_jobs(step) > MOST_BUFFER)
        text_copy(run->skip, sizeof run->skip, "the buffers would take more than 1 GB");
    else if (step->engine == &engine_mapped && span > SIZE_MAX / 2)
        text_copy(run->skip, sizeof run->skip, "the working set is too large to map");
}

static const struct engine *engine_of(const struct step *step)
{
    if (step->engine != NULL)
        return step->engine;
    return step->depth > 1 ? engine_for_depth() : &engine_plain;
}

static void add_part(struct run *run, const struct step *step)
{
    const struct engine *engine = engine_of(step);
    const uint64_t share =
        span_of(run->session, step) / step_jobs(step) / step->block_bytes * step->block_bytes;
    const bool shares_file = !step->own_files && !engine->makes_files;
    if (run->part_count == MOST_PARTS)
        abort(); /* no probe plans more */
    run->parts[run->part_count++] = (struct part){step, &run->jobs[run->job_count], .real_ns = 0};
    for (uint32_t number = 0; number < step_jobs(step); number++) {
        struct job *job = &run->jobs[run->job_count++];
        job->step = step;
        job->target = &run->session->target;
        job->engine = engine;
        job->number = number;
        job->fd = job->own_file = -1;
        job->base = shares_file ? step->start_bytes + number * share : 0;
        job->span_bytes = share;
    }
}

/* Another for each job of each step, so that no two write the same data. */
static uint64_t seed_of(const struct run *run, size_t job)
{
    return run->session->request.seed + (run->session->runs_started << 32) + job;
}

static bool equip_jobs(struct run *run)
{
    for (size_t i = 0; i < run->job_count; i++) {
        struct job *job = &run->jobs[i];
        if (!job_allocate(job, seed_of(run, i)))
            return false;
        if (!job->step->own_files)
            continue;
        job->own_file = target_new_scratch(job->target);
        if (job->own_file < 0)
            return false;
    }
    return job_threads_start(&run->threads, run->jobs, run->job_count);
}

/* A first read looks up extents and wakes the device. */
static bool wake_device(struct job *job)
{
    const uint64_t length = job->step->block_bytes;
    const struct io_request last = {OP_READ, job->base + (job->blocks - 1) * length, length,
                                    job->buffer};
    return job->step->mode != MODE_DIRECT || engine_plain.transfer(job, &last);
}

bool run_start(struct run *run, struct session *session, const struct step *step)
{
    size_t jobs = 0;
    run->session = session;
    run->step = step;
    run->delta = counter_delta_unknown();
    session->runs_started++;
    for (const struct step *part = step; part != NULL; part = part->beside) {
        check_feasible(run, part);
        jobs += step_jobs(part);
    }
    if (run->skip[0] != '\0')
        return true;
    run->jobs = memory_new(jobs, sizeof *run->jobs);
    for (const struct step *part = step; part != NULL; part = part->beside)
        add_part(run, part);
    if (!equip_jobs(run) || !run_begin_pass(run))
        return false;
    if (run->skip[0] != '\0')
        return true;
    for (size_t i = 0; i < run->job_count; i++)
        job_plan_passes(&run->jobs[i], ~seed_of(run, i));
    if (!step_any_writes(step))
        return wake_device(&run->jobs[0]);
    run->delta.idle_load_s = verifier_idle_load(&session->verifier);
    return true;
}

void run_end(struct run *run)
{
    end_pass(run);
    for (size_t i = 0; i < run->job_count; i++)
        job_free(&run->jobs[i]);
    job_threads_stop(&run->threads);
    free(run->jobs);
}
