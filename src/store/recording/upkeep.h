/* Compresses the segments that are closed, and deletes those beyond --keep. It may be killed at any
 * moment: each step leaves whole samples, and the next run finishes it. */
#pragma once

#include "store/recording/folder.h"

/* The folder is a copy of the writer's. It goes on after a failure, and tells the first. */
bool upkeep_run(struct folder folder, int64_t now_ns, struct error *error);
