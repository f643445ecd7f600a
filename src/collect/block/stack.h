/* What a device is and what it sits on, from sysfs, so that a sysroot runs the same code. Only
 * attributes that take no lock are read, since a hung device can hold its queue's. */
#pragma once

#include "collect/sysroot.h"
#include "util/buf.h"
#include "util/name_map.h"

/* Gives the type, and adds the names of the devices directly under it, separated by spaces. */
enum device_type stack_describe(const struct sysroot *root, const char *device,
                                struct buf *parents);
/* The same without the paths of an NVMe head, which take a search through every device. */
enum device_type stack_describe_linked(const struct sysroot *root, const char *device,
                                       struct buf *parents);
/* Puts a name into a list of them that is in order. */
void stack_insert_name(struct buf *names, const char *name);
/* Adds the devices, separated by spaces, and all that are under them to a set of names. */
void stack_add_with_parents(const struct sysroot *root, const char *devices,
                            struct name_map *names);
/* The disk if the device is a partition, else the device: the one that has a queue directory. */
void stack_whole_disk(const struct sysroot *root, const char *device, char disk[DEVICE_NAME_MAX]);
/* True if queue/iostats keeps a whole disk's counters still. This alone reads the queue's
 * directory. */
bool stack_counters_are_off(const struct sysroot *root, const char *disk);
/* Puts the names in one of the device's directories, such as "holders", into an ordered list. */
void stack_list(const struct sysroot *root, const char *device, const char *directory,
                struct buf *names);
/* For a kernel name or a mapper name. */
bool stack_find_by_name(const struct sysroot *root, const char *name, char device[DEVICE_NAME_MAX]);
