/* Engines that make one system call or stdio call at a time. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "probes/step.h"
#include "util/io.h"

static bool read_block(struct job *job, uint64_t offset)
{
    const ssize_t got = pread(job->fd, job->buffer, job->step->block_bytes, (off_t)offset);
    const uint64_t wanted = job->step->source == SOURCE_NULL ? 0 : job->step->block_bytes;
    return got == (ssize_t)wanted || transfer_is_whole(got, wanted, false);
}

const struct engine engine_read = {.name = "pread", .transfer = read_block};

static bool write_block(struct job *job, uint64_t offset)
{
    const ssize_t put = pwrite(job->fd, job_fresh_data(job), job->step->block_bytes, (off_t)offset);
    return transfer_is_whole(put, job->step->block_bytes, true);
}

static bool sync_file(struct job *job)
{
    return job->step->synchronous || fsync(job->fd) == 0;
}

const struct engine engine_write = {
    .name = "pwrite", .writes = true, .transfer = write_block, .sync = sync_file};

static bool open_stream(struct job *job)
{
    int fd = fcntl(job->fd, F_DUPFD_CLOEXEC, 3);
    job->state = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (job->state == NULL)
        io_close(&fd);
    return job->state != NULL;
}

static bool write_stream(struct job *job, uint64_t offset)
{
    (void)offset; /* a stream only appends */
    return fwrite(job_fresh_data(job), job->step->block_bytes, 1, job->state) == 1;
}

static bool flush_stream(struct job *job)
{
    return fflush(job->state) == 0;
}

static void close_stream(struct job *job)
{
    (void)fclose(job->state); /* it was flushed and checked, or the step has failed already */
}

const struct engine engine_stdio = {.name = "fwrite",
                                    .writes = true,
                                    .open = open_stream,
                                    .transfer = write_stream,
                                    .flush = flush_stream,
                                    .sync = sync_file,
                                    .close = close_stream};
