/* A filesystem's space and inodes, and whether it still takes writes. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "collect/health/deleted.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* Filesystems refuse writes with a little still free. */
#define FULL_FREE_KIB 2048.0
#define FULL_PCT 99.0
/* The search for deleted files is dear, so it is made only when full, and not often. */
#define SEARCH_PAUSE_S 30.0
#define LEAST_DELETED_SHARE 0.01

/* The path may lead into another mount that covers this one. */
static bool is_that_mount(const struct sysroot *root, const struct subject_row *subject,
                          const struct statx *status)
{
    if (root->own && (status->stx_mask & STATX_MNT_ID) != 0)
        return (double)status->stx_mnt_id == subject->mount_id;
    /* btrfs gives each subvolume a number that the mount table lacks. */
    if (text_equal(subject->filesystem, "btrfs"))
        return status->stx_dev_major == 0;
    return (double)makedev(status->stx_dev_major, status->stx_dev_minor) == subject->mount_number;
}

/* As df has it: what only root may use counts neither as used nor as free. */
static void take_space(const struct statvfs *space, struct condition_row *answer)
{
    const double used = (double)space->f_blocks - (double)space->f_bfree;
    answer->space_used_pct = rounded(1e4 * ratio(used, used + (double)space->f_bavail)) / 100;
    answer->space_free_kib = floor((double)space->f_bavail * (double)space->f_frsize / 1024);
    answer->inodes_used_pct = rounded(1e4 * ratio((double)space->f_files - (double)space->f_ffree,
                                                  (double)space->f_files)) /
                              100;
    if (answer->space_free_kib < FULL_FREE_KIB && answer->space_used_pct >= FULL_PCT)
        condition_say(answer, HEALTH_FULL, "its filesystem has no space left");
    else if (space->f_files > 0 && space->f_ffree == 0)
        condition_say(answer, HEALTH_FULL, "its filesystem has no inodes left");
}

static void take_deleted(const struct sysroot *root, const struct subject_row *subject,
                         double size_bytes, const struct condition_row *before,
                         struct condition_row *answer)
{
    const double now_s = seconds_of(clock_now_ns());
    if (now_s - before->searched_s < SEARCH_PAUSE_S) {
        answer->searched_s = before->searched_s;
        text_copy(answer->deleted_files, sizeof answer->deleted_files, before->deleted_files);
        return;
    }
    answer->searched_s = now_s;
    deleted_files_find(root, subject, LEAST_DELETED_SHARE * size_bytes, answer);
}

static void examine(const struct sysroot *root, const struct subject_row *subject, int fd,
                    const struct condition_row *before, struct condition_row *answer)
{
    struct statx status;
    struct statvfs space;
    if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) != 0) {
        if (errno == EIO && text_equal(subject->filesystem, "xfs"))
            condition_say(answer, HEALTH_OFFLINE, "XFS has shut down after an error");
        return;
    }
    if (!is_that_mount(root, subject, &status))
        return;
    if (fstatvfs(fd, &space) != 0) {
        if (errno == ESTALE)
            condition_say(answer, HEALTH_OFFLINE, "the server no longer knows this export");
        return;
    }
    if (space.f_blocks > 0)
        take_space(&space, answer);
    if ((condition_health(answer) & HEALTH_FULL) != 0)
        take_deleted(root, subject, (double)space.f_blocks * (double)space.f_frsize, before,
                     answer);
    if (root->own && subject->meant_writable && (space.f_flag & ST_RDONLY) != 0)
        condition_say(answer, HEALTH_READ_ONLY,
                      "it was mounted for writing, and has become read-only");
}

static bool ask(const struct sysroot *root, const struct subject_row *subject,
                const struct condition_row *before, struct condition_row *answer)
{
    /* O_PATH, since that neither opens anything nor asks an automounter. */
    int fd = openat(root->fd, text_or(subject->mount + strspn(subject->mount, "/"), "."),
                    O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0)
        examine(root, subject, fd, before, answer);
    else if (errno == EACCES)
        text_copy(answer->unseen, sizeof answer->unseen, "Only root may look at its mount point.");
    io_close(&fd);
    return true;
}

/* An image is always full, and a ZFS dataset says nothing of how full its pool is. */
static bool is_local(const struct subject_row *subject)
{
    return subject->mount != NULL && subject->type != TYPE_NFS &&
           !text_has_word("squashfs erofs cramfs iso9660 udf zfs", ' ', subject->filesystem);
}

static bool is_remote(const struct subject_row *subject)
{
    return subject->mount != NULL && subject->type == TYPE_NFS;
}

/* Each look would put off its unmounting. */
static bool awaits_unmounting(const struct subject_row *subject)
{
    return subject->automounted && !subject->active;
}

#define SPACE \
    "space", NEED_SPACE | NEED_HEALTH, .of_mount = true, .rests = awaits_unmounting, .ask = ask

const struct condition_source source_space = {SPACE, .applies = is_local};
const struct condition_source source_remote_space = {
    SPACE, .applies = is_remote, .pause_ns = 5 * NS_PER_S, .reaches_device = true};
