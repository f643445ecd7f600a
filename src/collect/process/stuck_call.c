#include "collect/process/stuck_call.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/io.h"
#include "util/text.h"

enum { NONE = -1, ARGUMENTS = 6 };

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

/* NULL if it is in no call that is listed. */
static const struct call_form *read_call(int proc, int32_t pid, int32_t tid,
                                         uint64_t arguments[ARGUMENTS])
{
    char path[64];
    char text[256];
    char *at = text;
    text_format(path, sizeof path, "%d/task/%d/syscall", pid, tid);
    if (!io_read_line(proc, path, text, sizeof text) || !is_digit(text[0]))
        return NULL;
    const int64_t number = strtoll(text, &at, 10);
    for (size_t i = 0; i < ARGUMENTS; i++)
        arguments[i] = strtoull(at, &at, 16);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].number == number)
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

/* Of the directory, since the file may be yet to be made. */
static void drop_last_part(char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    while (length > 0 && path[length - 1] != '/')
        length--;
    path[length] = '\0';
}

void stuck_call_device(const struct file_finder *finder, int32_t pid, int32_t tid,
                       char device[DEVICE_NAME_MAX])
{
    uint64_t arguments[ARGUMENTS];
    char path[PATH_MAX] = "";
    char link[PATH_MAX + 64];
    const struct call_form *form = read_call(finder->proc, pid, tid, arguments);
    device[0] = '\0';
    if (form == NULL)
        return;
    const int descriptor = form->descriptor != NONE ? (int)arguments[form->descriptor] : AT_FDCWD;
    if (form->path != NONE)
        read_path(finder->proc, pid, arguments[form->path], path);
    if (path[0] == '\0' && descriptor == AT_FDCWD)
        return;
    drop_last_part(path);
    if (path[0] == '/')
        text_format(link, sizeof link, "%d/root%s", pid, path);
    else if (descriptor == AT_FDCWD)
        text_format(link, sizeof link, "%d/cwd/%s", pid, path);
    else
        text_format(link, sizeof link, "%d/fd/%d%s%s", pid, descriptor, path[0] != '\0' ? "/" : "",
                    path);
    struct held held = {.pid = pid, .link = link};
    if (held_examine(finder, &held) && held_is_stored(finder, &held, path, sizeof path))
        text_next_word(&(const char *){path}, ' ', device, DEVICE_NAME_MAX);
}
