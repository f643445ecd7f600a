/* A directory of the probe's own, and engines that create, stat, rename and unlink files in it. A
 * step's `context` is an array with a directory for each job, and each block stands for one file.
 */
#pragma once

#include "probes/job.h"

struct scratch_dir {
    int parent, fd;
    char name[64];
    uint64_t created, written_out, renamed;
};

extern const struct engine engine_create, engine_stat, engine_rename, engine_unlink;

/* Close it whether or not this succeeds. */
bool scratch_dir_open(struct scratch_dir *scratch, const struct target *target,
                      struct error *error);
/* Removes the directory and all that is in it. */
bool scratch_dir_close(struct scratch_dir *scratch, const struct target *target,
                       struct error *error);
