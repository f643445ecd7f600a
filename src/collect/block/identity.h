/* Models, identities and hot-plug events, from libudev. It works without udevd too: the kernel's
 * own events are watched, and sysfs attributes stand in for missing ID_ properties. */
#pragma once

#include "collect/sysroot.h"

struct identity {
    char model[128], id[160];
};

struct hotplug {
    struct udev *udev; /* NULL under a sysroot */
    struct udev_monitor *monitor;
};

struct hotplug_event {
    char device[DEVICE_NAME_MAX]; /* "" if events were lost, so that any device may have changed */
    bool removed;
};

void hotplug_open(struct hotplug *hotplug, const struct sysroot *root);
/* To poll for input; -1 if events cannot be had. */
int hotplug_fd(const struct hotplug *hotplug);
bool hotplug_next(struct hotplug *hotplug, struct hotplug_event *event);
void hotplug_close(struct hotplug *hotplug);

/* Leaves empty what is unknown. */
void identity_read(const struct hotplug *hotplug, const struct sysroot *root, const char *device,
                   struct identity *identity);
