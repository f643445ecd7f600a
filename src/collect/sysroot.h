/* The directory under which proc/ and sys/ are read: "/", or what --sysroot names. */
#pragma once

#include "model/device.h"
#include "util/error.h"

struct sysroot {
    int fd;
    bool own;         /* this machine, so libudev, whose paths are fixed, applies */
    const char *path; /* "" for this machine */
};

/* `path` may be NULL. */
bool sysroot_open(struct sysroot *root, const char *path, struct error *error);
void sysroot_close(struct sysroot *root);

/* A path under the root, returned by value. */
struct sysfs_path {
    char text[DEVICE_NAME_MAX + 96];
};

/* The path of a file in a block device's directory. A '/' in a device's name is '!' in sysfs. */
struct sysfs_path sysfs_path_of(const char *device, const char *file);
/* The device's name for the last part of a sysfs path. */
void sysfs_device_name(const char *path, char name[DEVICE_NAME_MAX]);
double sysfs_number(const struct sysroot *root, const char *device, const char *file);
bool sysfs_text(const struct sysroot *root, const char *device, const char *file, char *out,
                size_t size);
bool sysfs_has(const struct sysroot *root, const char *device, const char *file);
bool sysfs_device_by_number(const struct sysroot *root, uint32_t major, uint32_t minor,
                            char name[DEVICE_NAME_MAX]);
