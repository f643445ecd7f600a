/* One interval's traced figures by device name, and how they become a frame's columns. */
#pragma once

#include "collect/block/foreign_mounts.h"
#include "model/frame.h"
#include "model/latencies.h"

struct tally {
    const struct reading *reading;
    struct histogram *times; /* one for each kind of request; NULL until it has had one */
    double oldest_ms;        /* unknown if nothing was seen in flight */
    double asked_bytes, fetched_bytes, faulted_bytes, throttled_ms;
    bool has_filesystem;
};

struct tallies {
    struct registry by_name, by_number;
    struct tally total;
    const struct mounts *mounts;
    const struct sysroot *root;
    struct foreign_mounts foreign;
};

/* Which figures the running programs give. */
struct coverage {
    bool requests, bios, asked, fetched, pauses;
    bool whole_interval;
};

void tallies_begin(struct tallies *tallies, const struct snapshot *snapshot,
                   const struct mounts *mounts, const struct sysroot *root);
/* For a kernel device number; NULL if the device has gone. */
struct tally *tally_of_device(const struct tallies *tallies, uint32_t number);
/* The same for a filesystem's number, which for btrfs is no device's. `user` is a process that has
 * used it, in case it is mounted in another namespace; or 0. */
struct tally *tally_of_filesystem(struct tallies *tallies, uint32_t number, int32_t user);
/* These two count for the disk of a partition and the head of a path too, and for `total`. */
void tally_add_times(struct tallies *tallies, struct tally *tally, enum op op,
                     const struct histogram *times);
void tally_note_in_flight(struct tallies *tallies, struct tally *tally, double age_ms);
void tallies_fill(struct tallies *tallies, struct coverage coverage, struct frame *frame,
                  struct latencies *latencies);
void tallies_free(struct tallies *tallies);
