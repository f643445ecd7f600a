/* The files that a recording names, each added up over a report. Its memory is bounded. */
#pragma once

#include "model/selection.h"

struct file_sum {
    const char *path; /* it lasts as long as the totals */
    char device[DEVICE_NAME_MAX], command[32];
    double moved_bytes;             /* without tracing, how far its readers and writers advanced */
    double read_bytes, write_bytes; /* of the device; only tracing tells them */
    double waited_s;
};

extern const struct schema file_sum_schema;

/* `files` has a struct file_sum for each. A zeroed one is empty. */
void file_totals_take(struct name_map *files, const struct frame *frame,
                      const struct selection *selection);
/* Adds all of them, those that were waited for longest or moved most first. */
void file_totals_list(const struct name_map *files, struct listing *listing);
