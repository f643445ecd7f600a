/* What the status line of a device-mapper target says. */
#pragma once

#include "collect/health/source.h"

struct mapper_target {
    const char *type, *status;
    const char *table; /* only of a writecache, whose status lacks the size of its blocks */
    uint64_t sectors;
};

/* Adds to the answer. It takes any other type for sound. */
void mapper_status_take(const struct mapper_target *target, struct condition_row *answer);
