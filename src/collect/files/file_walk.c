#include "collect/files/file_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collect/files/extents.h"
#include "collect/files/residency.h"
#include "util/io.h"
#include "util/text.h"

#define OLDEST_LEASES_NS (500 * NS_PER_MS)

static void complain(struct file_walk *walk, const char *verb)
{
    struct error error;
    error_set(&error, errno, false, "cannot %s %s", verb, buf_text(&walk->path));
    walk->complain(walk->context, &error);
}

static bool is_first_visit(struct file_walk *walk, const struct stat *status)
{
    char identity[48];
    bool added = true;
    if (S_ISDIR(status->st_mode) || status->st_nlink > 1 || walk->remembers_all) {
        text_format(identity, sizeof identity, "%llx:%llx", (unsigned long long)status->st_dev,
                    (unsigned long long)status->st_ino);
        name_map_obtain(&walk->seen, identity, &added);
    }
    return added;
}

static void visit_file(struct file_walk *walk, int fd, const struct stat *status)
{
    struct file_row row = file_row_unknown(buf_text(&walk->path));
    double evicted_bytes = UNKNOWN;
    if (walk->evict) {
        residency_measure(fd, status, false, &row);
        evicted_bytes = row.cached_bytes;
        if (status->st_size > 0 && !residency_evict(fd, 0, 0))
            complain(walk, "evict");
    }
    residency_measure(fd, status, walk->with_map, &row);
    evicted_bytes -= row.cached_bytes;
    row.extents = status->st_size == 0 && status->st_blocks == 0 ? 0 : extents_count(fd);
    row.evicted_bytes = evicted_bytes < 0 ? 0 : evicted_bytes;
    walk->visit(walk->context, &row);
}

/* A leased file gets a row without being opened. False for any other. */
static bool visit_leased(struct file_walk *walk, int directory, const char *name)
{
    struct stat status;
    leases_refresh(&walk->leases, OLDEST_LEASES_NS);
    if (walk->leases.count == 0 || fstatat(directory, name, &status, 0) != 0)
        return false;
    if (!S_ISREG(status.st_mode) || !leases_cover(&walk->leases, &status))
        return false;
    struct file_row row = file_row_unknown(buf_text(&walk->path));
    row.size_bytes = (double)status.st_size;
    row.concealed = CONCEALED_BY_LEASE;
    if (is_first_visit(walk, &status))
        walk->visit(walk->context, &row);
    return true;
}

/* A device's node has no size of its own. */
static void visit_device(struct file_walk *walk, const char *path)
{
    struct stat status;
    uint64_t bytes = 0;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0 || ioctl(fd, BLKGETSIZE64, &bytes) != 0) {
        complain(walk, "read");
    } else if (is_first_visit(walk, &status)) {
        status.st_size = (off_t)bytes;
        visit_file(walk, fd, &status);
    }
    io_close(&fd);
}

static void visit_name(struct file_walk *walk, int directory, const char *name, int flags);

static bool is_file_or_directory(int directory, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_REG || entry->d_type == DT_DIR;
    return fstatat(directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

/* Nothing is opened or asked of a server, since a hung mount is a reason to leave it out. A
 * subvolume of btrfs has a number of its own, and is no mount. */
static bool is_other_file_system(const struct file_walk *walk, int directory, const char *name)
{
    struct statx status;
    if (statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
              STATX_TYPE, &status) != 0)
        return false; /* opening it will say why */
    const bool knows_mounts = (status.stx_attributes_mask & STATX_ATTR_MOUNT_ROOT) != 0;
    const bool may_be_mount = knows_mounts ? (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0
                                           : S_ISDIR(status.stx_mode);
    return may_be_mount && makedev(status.stx_dev_major, status.stx_dev_minor) != walk->device;
}

/* Takes over the descriptor. */
static void visit_directory(struct file_walk *walk, int fd)
{
    DIR *listing = fdopendir(fd);
    if (listing == NULL) {
        complain(walk, "list");
        io_close(&fd);
        return;
    }
    const size_t length = walk->path.length;
    const struct dirent *entry = NULL;
    if (walk->enter != NULL)
        walk->enter(walk->context);
    for (errno = 0; (entry = io_next_entry(listing)) != NULL; errno = 0) {
        if (walk->one_file_system && is_other_file_system(walk, fd, entry->d_name))
            continue;
        if (!is_file_or_directory(fd, entry))
            continue;
        if (walk->path.bytes[length - 1] != '/')
            buf_add_char(&walk->path, '/');
        buf_add_text(&walk->path, entry->d_name);
        visit_name(walk, fd, entry->d_name, O_NOFOLLOW);
        walk->path.length = length;
    }
    if (errno != 0)
        complain(walk, "list");
    if (walk->leave != NULL)
        walk->leave(walk->context, buf_text(&walk->path));
    io_close_directory(listing);
}

static void visit_name(struct file_walk *walk, int directory, const char *name, int flags)
{
    struct stat status;
    if (visit_leased(walk, directory, name))
        return;
    /* O_NONBLOCK, in case it has just been replaced by a FIFO. */
    int fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags);
    if (fd < 0 || fstat(fd, &status) != 0) {
        if (errno != ENOENT) /* a file that has just gone is no error */
            complain(walk, "read");
    } else if (S_ISREG(status.st_mode) && is_first_visit(walk, &status)) {
        visit_file(walk, fd, &status);
    } else if (S_ISDIR(status.st_mode) && is_first_visit(walk, &status)) {
        visit_directory(walk, fd);
        return;
    }
    io_close(&fd);
}

void file_walk_path(struct file_walk *walk, const char *path)
{
    struct stat status;
    struct error error;
    walk->path.length = 0;
    buf_add_text(&walk->path, path);
    if (stat(path, &status) != 0) {
        complain(walk, "read");
    } else if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
        walk->device = status.st_dev;
        visit_name(walk, AT_FDCWD, path, 0);
    } else if (S_ISBLK(status.st_mode)) {
        visit_device(walk, path);
    } else {
        error_set(&error, 0, false, "%s is neither a regular file, a directory nor a block device",
                  path);
        walk->complain(walk->context, &error);
    }
}

void file_walk_free(struct file_walk *walk)
{
    leases_free(&walk->leases);
    name_map_clear(&walk->seen);
    buf_free(&walk->path);
}
