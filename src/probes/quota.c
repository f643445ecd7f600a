#include "probes/quota.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/btrfs.h>
#include <linux/btrfs_tree.h>
#include <sys/ioctl.h>
#include <sys/quota.h>
#include <sys/stat.h>

#include "util/io.h"
#include "util/text.h"

/* A limit of 0 is none. */
static double left_of(double limit, double used)
{
    return limit > 0 ? max_known(0, limit - used) : UNKNOWN;
}

/* To pass the soft limit would start the owner's time of grace. Root's ids have no limits. */
static double owner_left(const char *device, int kind, uint32_t id)
{
    enum { LIMIT_UNIT = 1024 };
    char node[DEVICE_NAME_MAX + 8];
    struct dqblk quota;
    text_format(node, sizeof node, "/dev/%s", device);
    if (id == 0 ||
        quotactl((int)QCMD((uint32_t)Q_GETQUOTA, kind), node, (int)id, (char *)&quota) != 0)
        return UNKNOWN;
    const double used = (double)quota.dqb_curspace;
    return min_known(left_of((double)quota.dqb_bsoftlimit * LIMIT_UNIT, used),
                     left_of((double)quota.dqb_bhardlimit * LIMIT_UNIT, used));
}

static double group_figure(DIR *groups, const char *group, const char *figure)
{
    char path[NAME_MAX + 32];
    text_format(path, sizeof path, "%s/%s", group, figure);
    return io_read_number(dirfd(groups), path);
}

/* A subvolume's own group is 0_ID. Only root can learn which groups of higher levels it is in, so
 * all of those count. */
static double btrfs_left(const struct sysroot *root, int fd)
{
    struct btrfs_ioctl_fs_info_args filesystem = {0};
    struct btrfs_ioctl_ino_lookup_args subvolume = {.objectid = BTRFS_FIRST_FREE_OBJECTID};
    char path[96] = "sys/fs/btrfs/";
    char own[32];
    if (ioctl(fd, BTRFS_IOC_FS_INFO, &filesystem) != 0 ||
        ioctl(fd, BTRFS_IOC_INO_LOOKUP, &subvolume) != 0)
        return UNKNOWN;
    for (size_t i = 0; i < sizeof filesystem.fsid; i++) {
        const bool has_dash = i == 4 || i == 6 || i == 8 || i == 10;
        text_append(path, sizeof path, "%s%02x", has_dash ? "-" : "", filesystem.fsid[i]);
    }
    text_append(path, sizeof path, "/qgroups");
    text_format(own, sizeof own, "0_%" PRIu64, (uint64_t)subvolume.treeid);
    double left = UNKNOWN;
    DIR *groups = io_open_directory(root->fd, path);
    for (const struct dirent *entry; (entry = io_next_entry(groups)) != NULL;) {
        const char *group = entry->d_name;
        if (text_after(group, "0_") != NULL && !text_equal(group, own))
            continue;
        /* Data that is not yet committed is only reserved. */
        const double pending = or_zero(group_figure(groups, group, "rsv_data"));
        left = min_known(left, left_of(group_figure(groups, group, "max_referenced"),
                                       group_figure(groups, group, "referenced") + pending));
        left = min_known(left, left_of(group_figure(groups, group, "max_exclusive"),
                                       group_figure(groups, group, "exclusive") + pending));
    }
    io_close_directory(groups);
    return left;
}

double quota_left_bytes(const struct sysroot *root, int fd, const char *device, const char *type)
{
    struct stat status;
    if (text_equal(type, "btrfs"))
        return btrfs_left(root, fd);
    if (fstat(fd, &status) != 0)
        return UNKNOWN;
    return min_known(owner_left(device, USRQUOTA, status.st_uid),
                     owner_left(device, GRPQUOTA, status.st_gid));
}
