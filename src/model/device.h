/* What a block device is, and what its name alone tells about it. */
#pragma once

#include "util/base.h"

enum { DEVICE_NAME_MAX = 64, MAX_DEVICES = 100000 };

enum device_type {
    TYPE_DISK,
    TYPE_PART,
    TYPE_PATH,
    TYPE_MD,
    TYPE_DM,
    TYPE_LOOP,
    TYPE_RAM,
    TYPE_OTHER,
    TYPE_NFS,
    TYPE_TOTAL
};

extern const char *const device_type_words[];

/* What changes seldom. Texts are NULL when unknown, and belong to whoever describes the device. */
struct device_info {
    enum device_type type;
    char *label, *id, *parents, *mount;
    double read_ahead_kib;
    uint32_t incarnation; /* grows when the device is known to have been removed */
    enum { QUEUE_UNSEEN, QUEUE_PRESENT, QUEUE_ABSENT } queue; /* of requests, as sysfs shows it */
    bool empty;                                               /* of size 0 */
    bool uncounted; /* queue/iostats is off, so the counters stand still */
};

void device_info_release(struct device_info *info);
/* Gives one of its texts a copy of `text`, which may be NULL or empty. */
void device_info_set(char **slot, const char *text);
/* The kernel counts flushes only in a request queue. Partitions, most mapper devices, arrays and
 * NVMe multipath heads have none, and their flush counters stay at 0. */
bool device_has_request_queue(const struct device_info *info);

/* Never TYPE_PART: whether a name is a partition's can depend on the names around it. */
enum device_type device_type_by_name(const char *name);
/* Gives the disk's name if `name` has the form of a partition's. `sure` is false if a disk could
 * have such a name too. */
bool device_disk_of_partition(const char *name, char disk[DEVICE_NAME_MAX], bool *sure);
/* The same for a name among others, where sysfs cannot be asked. xvda1 is a disk where there is no
 * xvda, but nvme0n1p1 is a partition anywhere. */
typedef bool name_lister(const void *context, const char *device);
bool device_guess_partition(const char *name, name_lister *is_listed, const void *context,
                            char disk[DEVICE_NAME_MAX]);
/* nvme1c2n3 is a path of nvme1n3. */
bool device_head_of_path(const char *name, char head[DEVICE_NAME_MAX]);
