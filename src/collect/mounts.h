/* The mount table, from libmount, with the devices of each filesystem. Reading it touches none of
 * the filesystems. */
#pragma once

#include <sys/stat.h>

#include "collect/sysroot.h"
#include "util/memory.h"

struct mount {
    uint64_t id;
    dev_t number;
    const char *target, *type;
    const char *devices; /* separated by spaces; btrfs can have several; "" for none or unknown */
    const char *upper;   /* an overlay's upper directory, or NULL */
    bool whole;          /* not a bind mount of a part */
    bool writable;
};

struct mounts {
    struct mount *all;
    size_t count, capacity;
    struct arena texts;
};

/* Replaces the table. If it cannot be read it is empty, and mount points are unknown. */
void mounts_load(struct mounts *mounts, const struct sysroot *root);
/* A descriptor on which poll gives POLLPRI when the table changes, or -1. */
int mounts_open_watch(const struct sysroot *root);
/* The mount to name a device by, or NULL. */
const struct mount *mounts_of_device(const struct mounts *mounts, const char *device);
/* By its text alone. */
const struct mount *mounts_of_path(const struct mounts *mounts, const char *path);
/* `file` must have been asked for STATX_MNT_ID. */
const struct mount *mounts_of_file(const struct mounts *mounts, const struct statx *file);
/* The devices that hold a file, or the device that it is; "" for none or unknown. */
void mounts_devices_of_file(const struct mounts *mounts, const struct sysroot *root,
                            const struct statx *file, char *devices, size_t size);
void mounts_free(struct mounts *mounts);
