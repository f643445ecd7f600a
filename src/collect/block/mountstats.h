/* The counters of NFS mounts, from /proc/PID/mountstats, which answers with the server down. */
#pragma once

#include <limits.h>

#include "model/snapshot.h"

enum { MOST_CONNECTIONS = 16 }; /* the kernel's limit on nconnect */

struct mount_stats {
    char target[PATH_MAX];
    struct counters counters; /* commits are its flushes; nothing is in flight */
    struct call_counters calls;
    uint64_t ports[MOST_CONNECTIONS]; /* this machine's end of each connection */
    size_t port_count;
};

/* Takes the next NFS mount of the text, and moves the cursor past it. */
bool mountstats_next(const char **cursor, struct mount_stats *stats);
