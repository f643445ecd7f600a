/* Reads every device's counters. libproc2's reader is not used: it has no discards or flushes,
 * keeps devices that have gone, and takes quadratic time. */
#pragma once

#include "collect/sysroot.h"
#include "model/snapshot.h"
#include "util/buf.h"

struct diskstats {
    const struct sysroot *root;
    int fd; /* -1 if there is no such file */
    struct buf text;
};

void diskstats_open(struct diskstats *diskstats, const struct sysroot *root);
/* Resets the snapshot, and fills its readings and both its clocks. */
bool diskstats_read(struct diskstats *diskstats, struct snapshot *snapshot, struct error *error);
void diskstats_close(struct diskstats *diskstats);
/* One device's counters, from its stat file. */
bool diskstats_read_one(const struct sysroot *root, const char *device, struct counters *counters);
