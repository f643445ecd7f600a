/* The room under a filesystem, of which its free space says nothing: that of thin pools, snapshots
 * and the filesystems that hold sparse loop files. Others share it, and when it runs out they fail
 * too. Deleting a file gives none of it back without a discard, so a probe that reuses its own
 * space can still use it up, and is watched while it runs. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "probes/target.h"
#include "util/name_map.h"

struct reservoir {
    char device[DEVICE_NAME_MAX];
    char words[160]; /* such as "the thin pool vg-pool" */
    int file;        /* on the filesystem of a loop device's file; -1 for device-mapper */
    bool is_snapshot;
    double free_bytes; /* before the probe */
};

/* A zeroed one has no limit. */
struct room {
    const struct sysroot *root;
    struct reservoir *all;
    size_t count, capacity;
    pthread_t watcher;
    bool is_watched;
    atomic_bool ends;
    const struct reservoir *drained; /* the one for which the watcher stopped the probe */
};

/* `devices` are all that are under the target. Fails if the room of one cannot be read. */
bool room_find(struct room *room, const struct target *target, const struct name_map *devices,
               struct error *error);
/* The one with the least room, or NULL if there is none. */
const struct reservoir *room_tightest(const struct room *room);
/* The most that a probe's files may take of it. */
uint64_t reservoir_share(const struct reservoir *reservoir);
/* Cancels the worker once any of them has lost twice that share, to the probe or to others. */
bool room_watch(struct room *room, struct error *error);
/* Ends the watch. False if that stopped the probe, and then `error` says why. */
bool room_release(struct room *room, struct error *error);
