/* The processes whose slowness is to be explained: one with its descendants, those of one name, or
 * those of a cgroup. It knows them only from the samples. A zeroed one has every process. */
#pragma once

#include "model/frame.h"
#include "util/name_map.h"

struct focus {
    /* At most one of these is set. */
    uint64_t pid;
    char program[64], cgroup[512];
    bool is_followed; /* the waits say which processes are of the family of `pid` */

    char name[96];          /* as the verdict is to call it; or empty */
    bool is_found;          /* a sample had it */
    struct name_map family; /* the ids of `pid` and its descendants; or the paths of the cgroup */
};

/* `focus` may be NULL in these two. */
bool focus_narrows(const struct focus *focus);
bool focus_has(const struct focus *focus, const struct frame *frame, double pid,
               const char *command);
/* Before a frame is judged. */
void focus_take(struct focus *focus, const struct frame *frame);
void focus_free(struct focus *focus);
