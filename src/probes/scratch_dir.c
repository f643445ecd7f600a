#include "probes/scratch_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

bool scratch_dir_open(struct scratch_dir *scratch, const struct target *target, struct error *error)
{
    *scratch = (struct scratch_dir){.parent = -1, .fd = -1};
    text_format(scratch->name, sizeof scratch->name, ".dmon-%d-%" PRIx64, getpid(),
                (uint64_t)clock_now_ns());
    if (mkdirat(target->directory, scratch->name, 0700) != 0)
        return fail_errno(error, errno, "cannot make a directory in %s", target->path);
    scratch->parent = target->directory;
    struct stat made;
    struct stat file;
    scratch->fd =
        openat(scratch->parent, scratch->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (scratch->fd < 0 || fstat(scratch->fd, &made) != 0 || fstat(target->fd, &file) != 0)
        return fail_errno(error, errno, "cannot open %s in %s", scratch->name, target->path);
    /* The scratch file shows who this user is here; NFS may map root to someone else. */
    return made.st_uid == file.st_uid ||
           fail(error, "someone replaced %s in %s", scratch->name, target->path);
}

static struct phrase file_name(const struct scratch_dir *scratch, uint64_t number)
{
    struct phrase name = {{number < scratch->renamed ? 'b' : 'a'}};
    format_fixed(name.text + 1, (double)number, 0);
    return name;
}

static bool sync_directory(int handle)
{
    int fd = openat(handle, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A directory that cannot be read, or a filesystem that syncs none, is no sign of failure. */
    const bool synced = fd < 0 || fsync(fd) == 0 || errno == EINVAL;
    io_close(&fd);
    return synced;
}

/* By name, so that nothing that the probe did not make can be removed. */
bool scratch_dir_close(struct scratch_dir *scratch, const struct target *target,
                       struct error *error)
{
    int failure = 0;
    for (uint64_t i = 0; i < scratch->created; i++)
        if (unlinkat(scratch->fd, file_name(scratch, i).text, 0) != 0 && errno != ENOENT)
            failure = errno;
    io_close(&scratch->fd);
    if (scratch->parent < 0)
        return true;
    if (failure == 0 && unlinkat(scratch->parent, scratch->name, AT_REMOVEDIR) != 0)
        failure = errno;
    /* On a failing disk a removal can succeed in memory alone, and the next mount undoes it. */
    if (failure == 0 && !sync_directory(scratch->parent))
        failure = errno;
    return failure == 0 ||
           fail_errno(error, failure, "%s is left in %s, since it cannot be removed", scratch->name,
                      target->path);
}

static struct scratch_dir *directory_of(const struct job *job)
{
    return (struct scratch_dir *)job->step->context + job->number;
}

static bool span_created_files(struct job *job)
{
    job->span_bytes = directory_of(job)->created * job->step->block_bytes;
    return true;
}

static bool sync_if_asked(const struct job *job)
{
    const struct scratch_dir *scratch = directory_of(job);
    return !job->step->synchronous || fsync(scratch->fd) == 0;
}

static bool create_file(struct job *job, const struct io_request *request)
{
    struct scratch_dir *scratch = directory_of(job);
    int fd = openat(scratch->fd, file_name(scratch, scratch->created).text,
                    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    scratch->created++;
    bool written = io_write_all(fd, request->data, request->length);
    if (written && job->step->synchronous)
        written = fsync(fd) == 0;
    io_close(&fd);
    return written && sync_if_asked(job);
}

static bool stat_file(struct job *job, const struct io_request *request)
{
    const struct scratch_dir *scratch = directory_of(job);
    struct stat status;
    return fstatat(scratch->fd, file_name(scratch, request->offset / request->length).text, &status,
                   0) == 0;
}

static bool rename_file(struct job *job, const struct io_request *request)
{
    (void)request;
    struct scratch_dir *scratch = directory_of(job);
    const struct phrase from = file_name(scratch, scratch->renamed);
    struct phrase to = from;
    to.text[0] = 'b';
    if (renameat(scratch->fd, from.text, scratch->fd, to.text) != 0)
        return false;
    scratch->renamed++;
    return sync_if_asked(job);
}

static bool unlink_file(struct job *job, const struct io_request *request)
{
    (void)request;
    struct scratch_dir *scratch = directory_of(job);
    if (unlinkat(scratch->fd, file_name(scratch, scratch->created - 1).text, 0) != 0)
        return false;
    scratch->created--;
    return sync_if_asked(job);
}

/* Makes the step's delayed writes happen, so that they are counted. syncfs would force out others'
 * too. */
static bool sync_scratch_dir(struct job *job)
{
    struct scratch_dir *scratch = directory_of(job);
    if (job->step->synchronous)
        return true;
    for (; scratch->written_out < scratch->created; scratch->written_out++) {
        int fd = openat(scratch->fd, file_name(scratch, scratch->written_out).text,
                        O_RDONLY | O_CLOEXEC);
        const bool started = fd >= 0 && sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE) == 0;
        io_close(&fd);
        if (!started)
            return false;
    }
    return fsync(scratch->fd) == 0;
}

#define ON_FILES .name = "files", .makes_files = true
#define ON_CREATED_FILES ON_FILES, .open = span_created_files

const struct engine engine_create = {ON_FILES, .transfer = create_file, .sync = sync_scratch_dir};
const struct engine engine_rename = {ON_CREATED_FILES, .transfer = rename_file,
                                     .sync = sync_scratch_dir};
const struct engine engine_unlink = {ON_CREATED_FILES, .transfer = unlink_file,
                                     .sync = sync_scratch_dir};
const struct engine engine_stat = {ON_CREATED_FILES, .transfer = stat_file};
