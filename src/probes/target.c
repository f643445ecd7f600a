#include "probes/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "collect/block/mounts.h"
#include "collect/block/stack.h"
#include "collect/files/leases.h"
#include "collect/files/residency.h"
#include "collect/process/task_files.h"
#include "probes/quota.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/random.h"
#include "util/text.h"
#include "util/worker.h"

#define FILL_CHUNK MIB
#define LEAST_FILL (8 * MIB)
enum { SAFE_ALIGNMENT = 4096 };

static void randomise(char *buffer, size_t bytes, uint64_t *state)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        const uint64_t word = random_next(state);
        memcpy(buffer + at, &word, MIN(sizeof word, bytes - at));
    }
}

char *io_buffer_new(size_t bytes, uint64_t seed)
{
    void *buffer = NULL;
    errno = posix_memalign(&buffer, (size_t)getpagesize(), MAX(bytes, 1));
    if (errno != 0)
        return NULL;
    randomise(buffer, bytes, &seed);
    return buffer;
}

/* Reading must not change even the access time, but only a file's owner may ask for that. */
static int open_quietly(const char *path, int flags)
{
    const int fd = open(path, flags | O_CLOEXEC | O_NOCTTY | O_NOATIME);
    if (fd < 0 && errno == EPERM)
        return open(path, flags | O_CLOEXEC | O_NOCTTY);
    return fd;
}

static int reopen(int fd, int flags)
{
    char path[32];
    text_format(path, sizeof path, "/proc/self/fd/%d", fd);
    return open_quietly(path, flags);
}

int target_reopen(const struct target *target, int flags)
{
    errno = EROFS;
    if ((flags & O_ACCMODE) != O_RDONLY && target->kind != TARGET_DIRECTORY)
        return -1;
    return reopen(target->fd, flags);
}

static int create_unnamed(int directory)
{
    int fd = openat(directory, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL))
        return fd;
    /* Some filesystems lack O_TMPFILE. O_EXCL follows no symlink. */
    char name[64];
    text_format(name, sizeof name, ".dmon-%d-%" PRIx64, getpid(), (uint64_t)clock_now_ns());
    fd = openat(directory, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 && unlinkat(directory, name, 0) != 0)
        io_close(&fd);
    return fd;
}

int target_new_scratch(const struct target *target)
{
    return create_unnamed(target->directory);
}

int scratch_reopen(int fd, int flags)
{
    return reopen(fd, flags);
}

static bool open_scratch(struct target *target, int handle, struct error *error)
{
    struct statvfs space;
    target->kind = TARGET_DIRECTORY;
    target->directory = fcntl(handle, F_DUPFD_CLOEXEC, 3);
    target->fd = create_unnamed(handle);
    if (target->directory < 0 || target->fd < 0 || fstatvfs(target->fd, &space) != 0) {
        error_set(error, errno, false, "cannot make a scratch file in %s", target->path);
        error_hint(error, "name a directory that you can write to, or an existing file to read");
        return false;
    }
    /* Some filesystems, ramfs for one, report no size at all. */
    target->free_bytes = space.f_blocks > 0 ? (uint64_t)space.f_bavail * space.f_frsize : GIB;
    return true;
}

static bool is_leased(const struct stat *status)
{
    struct leases leases = {0};
    if (S_ISREG(status->st_mode))
        leases_refresh(&leases, 0);
    const bool leased = leases_cover(&leases, status);
    leases_free(&leases);
    return leased;
}

static bool open_existing(struct target *target, int handle, const struct stat *status,
                          struct error *error)
{
    if (is_leased(status))
        return fail(error,
                    "will not open %s: a process holds a lease on it, and breaking that can kill "
                    "it; name a directory",
                    target->path);
    target->kind = S_ISBLK(status->st_mode) ? TARGET_DEVICE : TARGET_FILE;
    target->fd = reopen(handle, O_RDONLY);
    target->length_bytes = (uint64_t)status->st_size;
    if (target->fd >= 0 && (target->kind == TARGET_FILE ||
                            ioctl(target->fd, BLKGETSIZE64, &target->length_bytes) == 0))
        return true;
    error_set(error, errno, false, "cannot read %s", target->path);
    if (error->number == EACCES)
        error_hint(error, "run as root, or name a directory that you can write to");
    return false;
}

/* Headers before Linux 6.1 name neither the flag nor the field, which the kernel may still have. */
#ifndef STATX_DIOALIGN
#define STATX_DIOALIGN 0x2000U
#endif

static uint32_t direct_alignment(const struct statx *file)
{
    enum { STX_DIO_OFFSET_ALIGN_AT = 0x9c };
    uint32_t bytes = 0;
    memcpy(&bytes, (const char *)file + STX_DIO_OFFSET_ALIGN_AT, sizeof bytes);
    return bytes;
}

static void find_alignment(struct target *target, const struct statx *file)
{
    int sector_bytes = 0;
    const bool answered = (file->stx_mask & STATX_DIOALIGN) != 0;
    const bool names_alignment = answered && direct_alignment(file) > 0;
    target->direct_is_real = !answered || names_alignment;
    target->alignment_bytes = SAFE_ALIGNMENT;
    if (target->on_zfs) {
        /* Up to 2.2 it accepts O_DIRECT, ignores it, and names no alignment. From 2.3.2 it names
         * its record size, though a page is enough. */
        target->direct_is_real = names_alignment;
        target->alignment_bytes = (uint32_t)getpagesize();
    } else if (answered) {
        target->alignment_bytes = names_alignment ? direct_alignment(file) : SAFE_ALIGNMENT;
    } else if (target->kind == TARGET_DEVICE && ioctl(target->fd, BLKSSZGET, &sector_bytes) == 0) {
        target->alignment_bytes = (uint32_t)sector_bytes;
    }
}

bool is_memory_filesystem(const char *type)
{
    return text_has_word("tmpfs ramfs devtmpfs rootfs hugetlbfs", ' ', type);
}

static bool is_on_zfs(int fd)
{
    struct statfs filesystem;
    return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == ZFS_SUPER_MAGIC;
}

/* An overlay hides what its upper layer is, and in a container that layer's path means nothing. But
 * a process is charged for each page that it makes dirty, unless the page has no storage. */
static bool is_overlay_on_memory(const struct target *target)
{
    if (target->kind != TARGET_DIRECTORY || !text_equal(target->filesystem, "overlay") ||
        target->devices[0] != '\0')
        return false;
    const double before = task_io_read(AT_FDCWD, "/proc/self/io").write;
    const bool written = pwrite(target->fd, "x", 1, 0) == 1;
    const double after = task_io_read(AT_FDCWD, "/proc/self/io").write;
    return ftruncate(target->fd, 0) == 0 && written && after == before;
}

static void apply_quota(struct target *target, const char *device)
{
    const double left = quota_left_bytes(&target->root, target->fd, device, target->filesystem);
    target->under_quota = left < (double)target->free_bytes;
    if (target->under_quota)
        target->free_bytes = (uint64_t)left;
}

static bool describe(struct target *target, struct error *error)
{
    struct statx file;
    struct mounts mounts = {0};
    char first[DEVICE_NAME_MAX] = "";
    if (statx(target->fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_MNT_ID | STATX_DIOALIGN, &file) !=
        0)
        return fail_errno(error, errno, "cannot examine %s", target->path);
    mounts_load(&mounts, &target->root);
    const struct mount *mount =
        target->kind == TARGET_DEVICE ? NULL : mounts_of_file(&mounts, &file);
    text_copy(target->filesystem, sizeof target->filesystem, mount != NULL ? mount->type : "");
    target->on_zfs = target->kind != TARGET_DEVICE && is_on_zfs(target->fd);
    target->copies_on_write = text_has_word("btrfs zfs bcachefs", ' ', target->filesystem);
    target->discards = mount != NULL && mount->discards;
    find_alignment(target, &file);
    mounts_devices_of_file(&mounts, &target->root, &file, target->devices, sizeof target->devices);
    mounts_free(&mounts);

    const char *devices = target->devices;
    if (text_next_word(&devices, ' ', first, sizeof first))
        stack_whole_disk(&target->root, first, target->disk);
    target->in_memory = is_memory_filesystem(target->filesystem) || is_overlay_on_memory(target);
    if (target->kind == TARGET_DIRECTORY)
        apply_quota(target, first);
    target->read_ahead_kib = sysfs_number(&target->root, target->disk, "queue/read_ahead_kb");
    char btrfs[BTRFS_FOLDER_MAX];
    if (text_equal(target->filesystem, "btrfs") && mounts_find_btrfs(&target->root, first, btrfs))
        target->read_ahead_kib = mounts_btrfs_read_ahead_kib(&target->root, btrfs);
    /* A buffer's pages need not be contiguous, and each then takes a segment of the request. */
    target->unsplit_bytes =
        min_known(1024 * sysfs_number(&target->root, target->disk, "queue/max_sectors_kb"),
                  getpagesize() * sysfs_number(&target->root, target->disk, "queue/max_segments"));
    return true;
}

bool target_open(struct target *target, const char *path, struct error *error)
{
    *target = (struct target){.path = path, .directory = -1, .fd = -1, .root.fd = -1};
    struct stat status;
    if (!sysroot_open(&target->root, NULL, error))
        return false;
    /* O_PATH first: opening a FIFO would block, and opening a tape would move it. */
    int handle = open(path, O_PATH | O_CLOEXEC);
    bool opened = false;
    if (handle < 0 || fstat(handle, &status) != 0)
        error_set(error, errno, false, "cannot open %s", path);
    else if (S_ISDIR(status.st_mode))
        opened = open_scratch(target, handle, error);
    else if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
        opened = open_existing(target, handle, &status, error);
    else
        error_set(error, 0, false, "cannot probe %s: it is no directory, file or block device",
                  path);
    io_close(&handle);
    return opened && describe(target, error);
}

static bool write_chunks(struct target *target, int fd, uint64_t bytes, int64_t deadline_ns,
                         uint64_t seed)
{
    char *chunk = io_buffer_new(FILL_CHUNK, seed);
    bool written = chunk != NULL;
    for (target->length_bytes = 0; written && target->length_bytes < bytes && !worker_cancelled;) {
        if (target->length_bytes >= LEAST_FILL && clock_now_ns() > deadline_ns)
            break;
        const size_t length = MIN(FILL_CHUNK, bytes - target->length_bytes);
        randomise(chunk, length, &seed); /* no two alike, against deduplication */
        written = io_write_all(fd, chunk, length);
        target->length_bytes += length;
    }
    const int reason = errno;
    free(chunk);
    errno = reason;
    return written;
}

bool target_fill(struct target *target, uint64_t bytes, int64_t deadline_ns, uint64_t seed,
                 struct error *error)
{
    /* Direct, so that the fill neither pushes others out of the cache nor outruns the disk. */
    int fd = -1;
    if (bytes % MAX(target->alignment_bytes, SAFE_ALIGNMENT) == 0)
        fd = target_reopen(target, O_WRONLY | O_DIRECT);
    if (fd < 0)
        fd = target_reopen(target, O_WRONLY);
    const bool filled = fd >= 0 && write_chunks(target, fd, bytes, deadline_ns, seed) &&
                        (worker_cancelled || fsync(fd) == 0);
    io_close(&fd);
    return filled || fail_errno(error, errno, "cannot fill the scratch file in %s", target->path);
}

int target_open_device(const struct target *target, struct error *error)
{
    char path[DEVICE_NAME_MAX + 8];
    char name[DEVICE_NAME_MAX];
    struct stat node;
    char device[DEVICE_NAME_MAX];
    const char *others = target->devices;
    /* The further devices of ext4 and XFS hold a journal, and no data of the probe's. */
    if (!text_next_word(&others, ' ', device, sizeof device) ||
        (others[0] != '\0' && !text_has_word("ext3 ext4 xfs", ' ', target->filesystem))) {
        error_set(error, 0, false, "%s is not on one known block device", target->path);
        return -1;
    }
    text_format(path, sizeof path, "/dev/%s", device);
    int fd =
        target->kind == TARGET_DEVICE ? reopen(target->fd, O_RDONLY) : open_quietly(path, O_RDONLY);
    if (fd < 0)
        error_set(error, errno, false, "cannot read %s", path);
    else if (fstat(fd, &node) != 0 || !S_ISBLK(node.st_mode) ||
             !sysfs_device_by_number(&target->root, major(node.st_rdev), minor(node.st_rdev),
                                     name) ||
             !text_equal(name, device))
        error_set(error, 0, false, "%s is not the device under %s", path, target->path);
    else
        return fd;
    if (error->number == EACCES)
        error_hint(error, "root or the group disk may");
    io_close(&fd);
    return -1;
}

void target_close(struct target *target)
{
    io_close(&target->fd);
    io_close(&target->directory);
    sysroot_close(&target->root);
}
