#include "collect/process/stuck_call.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/process/task_files.h"
#include "util/io.h"
#include "util/text.h"

#ifndef RESOLVE_CACHED /* since Linux 5.12 */
#define RESOLVE_CACHED 0x20
#endif

enum { NONE = -1 };

/* Which of a call's arguments are a descriptor, and a path that is relative to it. */
struct call_form {
    int64_t number;
    int8_t descriptor, path;
};

// clang-format off
static const struct call_form forms[] = {
    {SYS_read, 0, NONE}, {SYS_pread64, 0, NONE}, {SYS_readv, 0, NONE}, {SYS_preadv, 0, NONE},
    {SYS_preadv2, 0, NONE}, {SYS_write, 0, NONE}, {SYS_pwrite64, 0, NONE}, {SYS_writev, 0, NONE},
    {SYS_pwritev, 0, NONE}, {SYS_pwritev2, 0, NONE}, {SYS_fsync, 0, NONE}, {SYS_fdatasync, 0, NONE},
    {SYS_syncfs, 0, NONE}, {SYS_ftruncate, 0, NONE}, {SYS_fallocate, 0, NONE}, {SYS_fchmod, 0, NONE},
    {SYS_fchown, 0, NONE}, {SYS_getdents64, 0, NONE}, {SYS_ioctl, 0, NONE},
    {SYS_openat, 0, 1}, {SYS_mkdirat, 0, 1}, {SYS_unlinkat, 0, 1}, {SYS_renameat2, 0, 1},
    {SYS_fchmodat, 0, 1}, {SYS_fchownat, 0, 1}, {SYS_utimensat, 0, 1}, {SYS_statx, 0, 1},
    {SYS_linkat, 2, 3}, {SYS_symlinkat, 1, 2}, {SYS_truncate, NONE, 0},
#ifdef SYS_renameat
    {SYS_renameat, 0, 1},
#endif
#ifdef SYS_open
    {SYS_open, NONE, 0}, {SYS_creat, NONE, 0}, {SYS_mkdir, NONE, 0}, {SYS_rmdir, NONE, 0},
    {SYS_unlink, NONE, 0}, {SYS_rename, NONE, 0}, {SYS_chmod, NONE, 0}, {SYS_symlink, NONE, 1},
#endif
};
// clang-format on

/* NULL for a call that is not listed. */
static const struct call_form *form_of(const struct task_call *call)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].number == call->number)
            return &forms[i];
    return NULL;
}

/* Gives "" on failure. */
static void read_path(int proc, int32_t pid, uint64_t address, char path[PATH_MAX])
{
    text_format(path, PATH_MAX, "%d/mem", pid);
    int fd = address != 0 ? openat(proc, path, O_RDONLY | O_CLOEXEC) : -1;
    const ssize_t got = fd >= 0 ? pread(fd, path, PATH_MAX - 1, (off_t)address) : -1;
    io_close(&fd);
    path[MAX(got, 0)] = '\0';
}

/* False if it had none. */
static bool drop_last_part(char *path)
{
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    const bool had_one = length > 0;
    while (length > 0 && path[length - 1] != '/')
        length--;
    while (length > 1 && path[length - 1] == '/')
        length--;
    path[length] = '\0';
    return had_one;
}

static int open_if_cached(int start, const char *path, uint64_t flags)
{
    const struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags,
                                 .resolve =
                                     RESOLVE_CACHED | (path[0] == '/' ? RESOLVE_IN_ROOT : 0)};
    return (int)syscall(__NR_openat2, start, text_or(path, "."), &how, sizeof how);
}

/* Looking the path up could hang where the call does, so this goes only as far as the kernel has
 * names cached, which is where such a call waits. It leaves out the file, which may be yet to be
 * made. A link that cannot be followed is opened itself, as its directory could be elsewhere. */
static int open_nearest_directory(int start, char *path)
{
    int fd = -1;
    errno = EAGAIN;
    while (fd < 0 && errno == EAGAIN && drop_last_part(path)) {
        fd = open_if_cached(start, path, 0);
        if (fd < 0)
            fd = open_if_cached(start, path, O_NOFOLLOW);
    }
    return fd;
}

/* Without access to it; or -1. */
static int open_subject(int proc, int32_t pid, int descriptor, char *path)
{
    char link[64];
    if (path[0] == '/')
        text_format(link, sizeof link, "%d/root", pid);
    else if (descriptor == AT_FDCWD)
        text_format(link, sizeof link, "%d/cwd", pid);
    else
        text_format(link, sizeof link, "%d/fd/%d", pid, descriptor);
    int start = openat(proc, link, O_PATH | O_CLOEXEC);
    if (start < 0 || strchr(path, '/') == NULL)
        return start;
    const int fd = open_nearest_directory(start, path);
    io_close(&start);
    return fd;
}

void stuck_call_device(const struct file_finder *finder, int32_t pid, int32_t tid,
                       char device[DEVICE_NAME_MAX])
{
    struct task_call call;
    char path[PATH_MAX] = "";
    char link[32];
    const struct call_form *form =
        task_call_read(finder->proc, pid, tid, &call) ? form_of(&call) : NULL;
    const uint64_t *arguments = call.arguments;
    device[0] = '\0';
    if (form == NULL)
        return;
    const int descriptor = form->descriptor != NONE ? (int)arguments[form->descriptor] : AT_FDCWD;
    if (form->path != NONE)
        read_path(finder->proc, pid, arguments[form->path], path);
    if (path[0] == '\0' && descriptor == AT_FDCWD)
        return;
    int fd = open_subject(finder->proc, pid, descriptor, path);
    text_format(link, sizeof link, "self/fd/%d", fd);
    struct held held = {.pid = pid, .link = link};
    if (fd >= 0 && held_examine(finder, &held) && held_is_stored(finder, &held, path, sizeof path))
        text_next_word(&(const char *){path}, ' ', device, DEVICE_NAME_MAX);
    io_close(&fd);
}
