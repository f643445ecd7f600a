/* A directory of the probe's own, and engines that create, stat, rename and unlink files in it. A
 * step's `context` is the nursery, and each of its blocks stands for one file. */
#pragma once

#include "probes/step.h"

struct nursery {
    int parent, fd;
    char name[64];
    uint64_t created, written_out, renamed;
};

extern const struct engine engine_create, engine_stat, engine_rename, engine_unlink;

/* Close it whether or not this succeeds. */
bool nursery_open(struct nursery *nursery, const struct target *target, struct error *error);
/* Removes the directory and all that is in it. */
bool nursery_close(struct nursery *nursery, const struct target *target, struct error *error);
