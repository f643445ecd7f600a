/* Engines that make one system call or stdio call at a time. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "probes/job.h"
#include "util/io.h"

static bool transfer_block(struct job *job, const struct io_request *request)
{
    const off_t offset = (off_t)request->offset;
    const ssize_t moved = request->op == OP_WRITE
                              ? pwrite(job->fd, request->data, request->length, offset)
                              : pread(job->fd, request->data, request->length, offset);
    const uint64_t wanted = job->step->source == SOURCE_NULL ? 0 : request->length;
    return moved == (ssize_t)wanted || transfer_is_whole(moved, wanted, request->op);
}

bool engine_sync_file(struct job *job)
{
    return job->step->synchronous || fsync(job->fd) == 0;
}

const struct engine engine_plain = {
    .name = "pread", .write_name = "pwrite", .transfer = transfer_block, .sync = engine_sync_file};

static bool commit_record(struct job *job, const struct io_request *request)
{
    return transfer_block(job, request) && fdatasync(job->fd) == 0;
}

const struct engine engine_commit = {
    .name = "fdatasync", .syncs_itself = true, .transfer = commit_record};

static bool open_stream(struct job *job)
{
    int fd = fcntl(job->fd, F_DUPFD_CLOEXEC, 3);
    job->state = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (job->state == NULL)
        io_close(&fd);
    return job->state != NULL;
}

/* A stream only appends. */
static bool write_stream(struct job *job, const struct io_request *request)
{
    return fwrite(request->data, request->length, 1, job->state) == 1;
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
                                    .open = open_stream,
                                    .transfer = write_stream,
                                    .flush = flush_stream,
                                    .sync = engine_sync_file,
                                    .close = close_stream};
