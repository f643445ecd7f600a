/* The mount table, from libmount, with the devices of each filesystem. Reading it touches none of
 * the filesystems. */
#pragma once

#include <sys/stat.h>

#include "collect/sysroot.h"
#include "util/buf.h"
#include "util/memory.h"
#include "util/name_map.h"

struct mount {
    uint64_t id;
    dev_t number;
    const char *source, *target, *type;
    const char *root;   /* the directory of the filesystem that it shows */
    size_t earlier;     /* one more than the index of the filesystem's previous mount, or 0 */
    size_t first_whole; /* the same for its first mount up to this one that is whole */
    /* Separated by spaces; "" for none or unknown. The first is the one that was mounted, and the
     * others are further members, an external journal or a realtime device. NFS has the name of its
     * row. */
    const char *devices;
    const char *upper, *lower; /* an overlay's directories, the second joined by ':'; or NULL */
    const char *server, *port; /* of NFS: its address, and a port that is not the usual; or NULL */
    bool whole;                /* not a bind mount of a part */
    bool writable;
    bool meant_writable; /* by its own options, whatever has become of the filesystem */
    bool discards;       /* it tells its device of the blocks that it frees */
    bool automounted;    /* and so unmounted again once nothing looks at it */
};

struct mounts {
    struct mount *all;
    size_t count, capacity;
    struct arena texts;
    struct name_map index; /* indexes into `all`, by device, by id and by number */
    struct name_map by_target;
};

/* Replaces the table. If it cannot be read it is empty, and mount points are unknown. */
void mounts_load(struct mounts *mounts, const struct sysroot *root);
/* The same for the mounts that another process sees. */
void mounts_load_of_process(struct mounts *mounts, const struct sysroot *root, int32_t pid);
/* A descriptor on which poll gives POLLPRI when the table changes, or -1. */
int mounts_open_watch(const struct sysroot *root);
/* The mount to name a device by, or NULL. */
const struct mount *mounts_of_device(const struct mounts *mounts, const char *device);
const struct mount *mounts_of_number(const struct mounts *mounts, dev_t number);
/* Adds the path at which a mount shows that path of the filesystem. False if none does. */
bool mounts_show_path(const struct mounts *mounts, dev_t number, const char *inner,
                      struct buf *out);
/* By its text alone. */
const struct mount *mounts_of_path(const struct mounts *mounts, const char *path);
/* `file` must have been asked for STATX_MNT_ID. */
const struct mount *mounts_of_file(const struct mounts *mounts, const struct statx *file);
/* The devices that hold a file, or the device that it is; "" for none or unknown. */
void mounts_devices_of_file(const struct mounts *mounts, const struct sysroot *root,
                            const struct statx *file, char *devices, size_t size);
/* The devices that take what is written there. The mount may be of another table. */
const char *mounts_devices_under(const struct mounts *mounts, const struct mount *mount);
/* The folder in sysfs of the btrfs that a device is part of; false, and "", if there is none. */
enum { BTRFS_FOLDER_MAX = 64 };
bool mounts_find_btrfs(const struct sysroot *root, const char *device,
                       char folder[BTRFS_FOLDER_MAX]);
/* btrfs has a window of its own, and takes no notice of its devices'. */
double mounts_btrfs_read_ahead_kib(const struct sysroot *root, const char *folder);
void mounts_free(struct mounts *mounts);
