#include "util/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

enum { MAX_LINKS = 40 };

struct walk {
    char rest[2 * PATH_MAX];
    int links;
    bool follows_any; /* symlink, whoever made it */
};

static bool is_trusted(uid_t owner)
{
    return owner == 0 || owner == geteuid();
}

static bool enter(struct safe_path *where, const char *name, int flags)
{
    const int next = openat(where->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);
    io_close(&where->directory);
    where->directory = next;
    return next >= 0;
}

/* Moves the first name of what is left of the path into `where`. */
static bool take_name(struct safe_path *where, struct walk *walk)
{
    if (walk->rest[0] == '/' && !enter(where, "/", 0))
        return false;
    const char *start = walk->rest + strspn(walk->rest, "/");
    const size_t length = strcspn(start, "/");
    errno = ENAMETOOLONG;
    if (length > NAME_MAX)
        return false;
    text_format(where->name, sizeof where->name, "%.*s", (int)MAX(length, 1), text_or(start, "."));
    text_copy(walk->rest, sizeof walk->rest, start + length + strspn(start + length, "/"));
    return true;
}

/* Puts the link's target in front of what is left of the path. */
static bool splice_link(int link, struct walk *walk)
{
    char target[sizeof walk->rest];
    errno = ELOOP;
    if (++walk->links > MAX_LINKS || !io_read_link(link, "", target, PATH_MAX))
        return false;
    errno = ENAMETOOLONG;
    if (strlen(target) + strlen(walk->rest) + 1 >= sizeof target)
        return false;
    if (walk->rest[0] != '\0')
        text_append(target, sizeof target, "/%s", walk->rest);
    text_copy(walk->rest, sizeof walk->rest, target);
    return true;
}

enum step { STEP_ON, STEP_ARRIVED, STEP_FAILED, STEP_PLANTED };

/* Goes on from the name that take_name has put into `where`. */
static enum step pass_name(struct safe_path *where, struct walk *walk)
{
    int link = openat(where->directory, where->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    struct statfs filesystem;
    const bool is_link = link >= 0 && fstat(link, &status) == 0 && S_ISLNK(status.st_mode);
    where->kernel_link =
        is_link && fstatfs(link, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
    enum step result = STEP_ARRIVED;
    if (is_link && !walk->follows_any && !is_trusted(status.st_uid))
        result = STEP_PLANTED;
    else if (is_link && !where->kernel_link)
        result = splice_link(link, walk) ? STEP_ON : STEP_FAILED;
    else if (walk->rest[0] != '\0')
        result = enter(where, where->name, is_link ? 0 : O_NOFOLLOW) ? STEP_ON : STEP_FAILED;
    io_close(&link);
    return result;
}

bool safe_path_find(struct safe_path *where, const char *path, struct error *error)
{
    struct walk walk = {.links = 0};
    *where = (struct safe_path){.directory = -1};
    if (path[0] == '\0' || strlen(path) >= PATH_MAX)
        return fail_errno(error, path[0] == '\0' ? ENOENT : ENAMETOOLONG, "cannot open '%s'", path);
    text_copy(walk.rest, sizeof walk.rest, path);
    where->directory = open(path[0] == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    enum step result = where->directory >= 0 ? STEP_ON : STEP_FAILED;
    while (result == STEP_ON)
        result = take_name(where, &walk) ? pass_name(where, &walk) : STEP_FAILED;
    if (result == STEP_ARRIVED)
        return true;
    safe_path_close(where);
    if (result == STEP_FAILED)
        return fail_errno(error, errno, "cannot open %s", path);
    return fail(error,
                "will not write to %s: '%s' is a symlink that another user made; name the "
                "real path",
                path, where->name);
}

void safe_path_retrace(const char *path, directory_visitor *visit, void *context)
{
    struct walk walk = {.follows_any = true};
    struct safe_path where = {.directory = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC)};
    text_copy(walk.rest, sizeof walk.rest, path);
    while (take_name(&where, &walk)) {
        visit(context, where.directory, where.name);
        if (pass_name(&where, &walk) != STEP_ON)
            break;
    }
    safe_path_close(&where);
}

/* Another user's file, or a hard link, in a directory that anyone can write to. */
static bool looks_planted(const struct safe_path *where, int fd)
{
    struct stat file;
    struct stat directory;
    if (fstat(fd, &file) != 0 || fstat(where->directory, &directory) != 0)
        return true;
    if (S_ISDIR(file.st_mode) || (directory.st_mode & S_IWOTH) == 0)
        return false;
    return (!is_trusted(file.st_uid) && file.st_uid != directory.st_uid) || file.st_nlink > 1;
}

int safe_path_open(const struct safe_path *where, const char *path, int flags, mode_t mode,
                   struct error *error)
{
    /* Without O_NONBLOCK, a FIFO at the name would hold the open for ever. */
    const int guards = O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (where->kernel_link ? 0 : O_NOFOLLOW);
    int fd = openat(where->directory, where->name, flags | guards, mode);
    if (fd < 0 || fcntl(fd, F_SETFL, flags & O_APPEND) != 0)
        error_set(error, errno, false, "cannot open %s", path);
    else if (looks_planted(where, fd))
        error_set(error, 0, false,
                  "will not write to %s: it is another user's file, or a hard "
                  "link, in a shared directory; choose another name",
                  path);
    else
        return fd;
    io_close(&fd);
    return -1;
}

void safe_path_close(struct safe_path *where)
{
    io_close(&where->directory);
}

int output_open(const char *path, int flags, mode_t mode, struct error *error)
{
    struct safe_path where;
    if (!safe_path_find(&where, path, error))
        return -1;
    /* What stands behind /dev/stdout was opened by the shell, and keeps what it holds. */
    const int fd =
        safe_path_open(&where, path, flags | (where.kernel_link ? O_APPEND : 0), mode, error);
    safe_path_close(&where);
    return fd;
}

bool output_finish(int *fd, const char *path, const struct buf *contents, struct error *error)
{
    const int flags = fcntl(*fd, F_GETFL);
    bool ready = flags >= 0;
    if (ready && (flags & O_APPEND) == 0) /* EINVAL: a pipe or a terminal has nothing to cut */
        ready = ftruncate(*fd, 0) == 0 || errno == EINVAL;
    if (!ready || !io_write_all(*fd, contents->bytes, contents->length)) {
        io_close(fd);
        return fail_errno(error, errno, "cannot write %s", path);
    }
    const int closed = close(*fd);
    *fd = -1;
    return closed == 0 || fail_errno(error, errno, "cannot write %s", path);
}

static bool replace_at(const struct safe_path *where, const char *path, const struct buf *contents,
                       mode_t mode, struct error *error)
{
    struct stat old;
    if (fstatat(where->directory, where->name, &old, 0) == 0 && !S_ISREG(old.st_mode))
        return fail(error, "will not replace %s: it is not a regular file", path);
    char temporary[64];
    text_format(temporary, sizeof temporary, ".dmon-%d-%" PRIx64 ".tmp", getpid(),
                (uint64_t)clock_now_ns());
    int fd = openat(where->directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return fail_errno(error, errno, "cannot create a file beside %s", path);
    if (output_finish(&fd, path, contents, error)) {
        if (renameat(where->directory, temporary, where->directory, where->name) == 0)
            return true;
        error_set(error, errno, false, "cannot replace %s", path);
    }
    if (unlinkat(where->directory, temporary, 0) != 0)
        error_hint(error, "%s is left beside it", temporary);
    return false;
}

bool output_replace(const char *path, const struct buf *contents, mode_t mode, struct error *error)
{
    struct safe_path where;
    const bool replaced =
        safe_path_find(&where, path, error) && replace_at(&where, path, contents, mode, error);
    safe_path_close(&where);
    return replaced;
}
