#include "collect/files/file_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collect/files/borrow.h"
#include "collect/files/extents.h"
#include "collect/files/residency.h"
#include "util/clock.h"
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

struct writer {
    int32_t pid;
    char descriptor[16];
};

static void note_writer(const struct file_finder *finder, const struct held *held, void *context)
{
    struct stat link; /* its mode shows how the file was opened */
    if (!S_ISREG(held->status.stx_mode) ||
        fstatat(finder->proc, held->link, &link, AT_SYMLINK_NOFOLLOW) != 0 ||
        (link.st_mode & S_IWUSR) == 0)
        return;
    struct writer *writer = name_map_obtain(context, held_identity(held).text, NULL);
    writer->pid = held->pid;
    text_copy(writer->descriptor, sizeof writer->descriptor, held->descriptor);
}

/* Says in `file` who has it open for writing, if anyone does. */
static void find_writer(struct file_walk *walk, struct held *file)
{
    const struct writer *writer = name_map_find(&walk->writers, held_identity(file).text);
    const struct statx_timestamp changed = file->status.stx_ctime;
    /* A writer that has come since the last search has changed the file since. */
    const bool may_be_new = changed.tv_sec <= clock_wall_ns() / NS_PER_S &&
                            changed.tv_sec * NS_PER_S + changed.tv_nsec >= walk->writers_found_ns;
    if (walk->writers_found_ns == 0 || (writer == NULL && may_be_new)) {
        name_map_clear(&walk->writers);
        walk->writers.record_size = sizeof(struct writer);
        walk->writers_found_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
        held_visit_all(walk->finder, false, note_writer, &walk->writers);
        writer = name_map_find(&walk->writers, held_identity(file).text);
    }
    if (writer != NULL) {
        file->pid = writer->pid;
        file->descriptor = writer->descriptor;
    }
}

/* Why the file must not be opened, if there is a reason. */
static enum concealment reason_to_spare(struct file_walk *walk, int directory, const char *name,
                                        struct held *file, const struct stat *status)
{
    leases_refresh(&walk->leases, OLDEST_LEASES_NS);
    if (leases_cover(&walk->leases, status))
        return CONCEALED_BY_LEASE;
    if (walk->evict) /* to write it out and drop it is what the user asked for */
        return NOT_CONCEALED;
    const struct mount *mount = mounts_of_file(walk->finder->mounts, &file->status);
    if (mount != NULL && text_after(mount->type, "fuse") != NULL)
        return CONCEALED_ON_FUSE;
    /* Another user's writers cannot be seen, and the kernel would not tell the cached share. */
    if (geteuid() != 0 && status->st_uid != geteuid() &&
        faccessat(directory, name, R_OK, AT_EACCESS) == 0 &&
        faccessat(directory, name, W_OK, AT_EACCESS) != 0)
        return CONCEALED_FROM_USER;
    find_writer(walk, file);
    return file->descriptor != NULL ? CONCEALED_BY_WRITER : NOT_CONCEALED;
}

/* Gives a row to a file that must not be opened. False for any other. */
static bool visit_unopened(struct file_walk *walk, int directory, const char *name)
{
    struct held file = {0};
    if (statx(directory, name, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT,
              HELD_STATUS | STATX_NLINK | STATX_UID, &file.status) != 0 ||
        !S_ISREG(file.status.stx_mode))
        return false;
    struct stat status = {.st_dev = makedev(file.status.stx_dev_major, file.status.stx_dev_minor),
                          .st_ino = file.status.stx_ino,
                          .st_nlink = file.status.stx_nlink,
                          .st_uid = file.status.stx_uid};
    struct file_row row = file_row_unknown(buf_text(&walk->path));
    row.size_bytes = (double)file.status.stx_size;
    row.concealed = reason_to_spare(walk, directory, name, &file, &status);
    if (row.concealed == NOT_CONCEALED)
        return false;
    if (!is_first_visit(walk, &status))
        return true;
    if (row.size_bytes == 0)
        row.cached_bytes = row.dirty_bytes = row.extents = 0;
    int fd = borrow_descriptor(walk->finder, &file);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        residency_measure(fd, &status, walk->with_map, &row);
        row.extents = extents_count(fd);
    }
    io_close(&fd);
    walk->visit(walk->context, &row);
    return true;
}

/* Only the owner may ask that the time of the last access be left alone. O_NONBLOCK, in case the
 * file has just been replaced by a FIFO. */
static int open_quietly(int directory, const char *name, int flags)
{
    flags |= O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    const int fd = openat(directory, name, flags | O_NOATIME);
    return fd < 0 && errno == EPERM ? openat(directory, name, flags) : fd;
}

/* A device's node has no size of its own. */
static void visit_device(struct file_walk *walk, const char *path)
{
    struct stat status;
    uint64_t bytes = 0;
    int fd = open_quietly(AT_FDCWD, path, 0);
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
    struct statx status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_REG || entry->d_type == DT_DIR;
    return statx(directory, entry->d_name, AT_SYMLINK_NOFOLLOW | AT_STATX_DONT_SYNC, STATX_TYPE,
                 &status) == 0 &&
           (S_ISREG(status.stx_mode) || S_ISDIR(status.stx_mode));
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
    if (visit_unopened(walk, directory, name))
        return;
    int fd = open_quietly(directory, name, flags);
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
    struct statx status;
    struct error error;
    walk->finder = file_finder_get();
    walk->path.length = 0;
    buf_add_text(&walk->path, path);
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0) {
        complain(walk, "read");
    } else if (S_ISREG(status.stx_mode) || S_ISDIR(status.stx_mode)) {
        walk->device = makedev(status.stx_dev_major, status.stx_dev_minor);
        visit_name(walk, AT_FDCWD, path, 0);
    } else if (S_ISBLK(status.stx_mode)) {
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
    name_map_clear(&walk->writers);
    name_map_clear(&walk->seen);
    buf_free(&walk->path);
}
