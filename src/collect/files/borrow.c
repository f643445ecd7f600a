#include "collect/files/borrow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/files/residency.h"
#include "util/io.h"
#include "util/text.h"

/* Debian 11's C library lacks it. New calls are numbered in the same order on every architecture.
 */
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd (SYS_pidfd_open + 4)
#endif

/* Closing any copy of a descriptor calls the filesystem's `flush`. NFS, CIFS and FUSE then send the
 * file's dirty pages to their server. These do nothing. */
#define QUIET_FILESYSTEMS \
    "ext2 ext3 ext4 xfs btrfs f2fs bcachefs jfs vfat exfat ntfs3 squashfs erofs iso9660 udf " \
    "overlay"

static bool is_harmless(const struct file_finder *finder, const struct held *held)
{
    const struct mount *mount = held_mount(finder, held);
    if (mount == NULL || !text_has_word(QUIET_FILESYSTEMS, ' ', mount->type))
        return false;
    /* If the program closes the file meanwhile, the copy keeps it open a moment longer. That would
     * keep its lock too, or keep a program that was just written from being run. */
    struct descriptor descriptor;
    held_read_descriptor(finder, held, &descriptor);
    const bool is_new_program = descriptor.writes && (held->status.stx_mode & S_IXUSR) != 0;
    return descriptor.access != NULL && !descriptor.locked && !is_new_program;
}

int borrow_descriptor(const struct file_finder *finder, const struct held *held)
{
    /* Yama writes each refusal to the kernel's log, so one is enough. */
    static bool yama_refuses;
    if (held->descriptor == NULL || yama_refuses || !is_harmless(finder, held))
        return -1;
    int process = (int)syscall(SYS_pidfd_open, held->pid, 0);
    if (process < 0)
        return -1;
    int fd = (int)syscall(SYS_pidfd_getfd, process, strtol(held->descriptor, NULL, 10), 0);
    if (fd < 0 && errno == EPERM && geteuid() != 0)
        yama_refuses = io_read_number(finder->proc, "sys/kernel/yama/ptrace_scope") > 0;
    io_close(&process);

    /* The number may since have come to mean another file. */
    struct held copy = {0};
    if (fd >= 0 &&
        (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &copy.status) != 0 ||
         !text_equal(held_identity(&copy).text, held_identity(held).text)))
        io_close(&fd);
    return fd;
}

void borrow_and_measure(const struct file_finder *finder, const struct held *held,
                        struct file_row *row)
{
    struct stat status;
    if (!S_ISREG(held->status.stx_mode))
        return;
    row->size_bytes = (double)held->status.stx_size;
    if (held->status.stx_size == 0) {
        row->cached_bytes = row->dirty_bytes = 0;
        return;
    }
    int fd = borrow_descriptor(finder, held);
    if (fd >= 0 && fstat(fd, &status) == 0)
        residency_measure(fd, &status, false, row);
    io_close(&fd);
}
