/* One interval's traced figures by device name, and how they become a frame's columns. */
#pragma once

#include "collect/block/foreign_mounts.h"
#include "model/tables/disks.h"
#include "model/tables/latencies.h"

struct device_stats {
    const struct reading *reading;
    struct histogram *times; /* one for each kind of request; NULL until it has had one */
    double oldest_ms;        /* unknown if nothing was seen in flight */
    double asked_bytes, fetched_bytes, faulted_bytes, faults, throttled_ms;
    double bios, sequential_bios, bytes, metadata_bytes;
    double failures, commonest_failures;
    int64_t in_flight; /* of a whole disk, as far as they were found */
    uint32_t commonest_status;
    bool has_filesystem;
};

struct all_device_stats {
    struct name_map by_name, by_number;
    struct device_stats total;
    const struct mounts *mounts;
    const struct sysroot *root;
    struct foreign_mounts foreign;
};

/* Which figures the running programs give. */
struct coverage {
    bool requests, bios, bios_of_partitions, asked, fetched, pauses;
    bool whole_interval;
};

void device_stats_begin(struct all_device_stats *devices, const struct snapshot *snapshot,
                        const struct mounts *mounts, const struct sysroot *root);
/* For a kernel device number; NULL if the device has gone. */
struct device_stats *device_stats_of_number(const struct all_device_stats *devices,
                                            uint32_t number);
/* The same for a filesystem's number, which for btrfs is no device's. `user` is a process that has
 * used it, in case it is mounted in another namespace; or 0. */
struct device_stats *device_stats_of_filesystem(struct all_device_stats *devices, uint32_t number,
                                                int32_t user);
/* A partition's disk; any other device itself. */
const struct device_stats *device_stats_whole(struct all_device_stats *devices,
                                              const struct device_stats *stats);
/* The multipath head of a path, which has no requests of its own; NULL for any other device. */
const struct device_stats *device_stats_head(struct all_device_stats *devices,
                                             const struct device_stats *stats);
/* These four count for the disk of a partition and the head of a path too, and for `total`. */
void device_stats_add_times(struct all_device_stats *devices, struct device_stats *stats,
                            enum op op, const struct histogram *times);
void device_stats_add_failures(struct all_device_stats *devices, struct device_stats *stats,
                               uint32_t status, double count);
struct pattern;
void device_stats_add_pattern(struct all_device_stats *devices, struct device_stats *stats,
                              const struct pattern *now, const struct pattern *before);
void device_stats_note_in_flight(struct all_device_stats *devices, struct device_stats *stats,
                                 double age_ms);
void device_stats_fill(struct all_device_stats *devices, struct coverage coverage,
                       struct frame *frame);
void device_stats_free(struct all_device_stats *devices);
