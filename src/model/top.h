/* The column `top`: items such as "NAME[PID] r=KIB_S w=KIB_S", joined by "; ". */
#pragma once

#include "model/selection.h"
#include "model/tables/procs.h"

/* In place of the pid, where an item adds up the processes of one program. */
#define SEVERAL_PIDS "[several]"

struct top_item {
    char name[80]; /* NAME[PID] */
    double read_kib_s, write_kib_s;
};

/* Names the busiest of the selected processes on `total`, and with `per_device` the busiest of all
 * on each device. The scan is sorted. */
void top_fill(const struct scan *processes, const struct selection *selection, bool per_device,
              struct frame *frame);
/* Takes the next item that has this form, and moves the cursor, which may be NULL, past it. */
bool top_next(const char **cursor, struct top_item *item);
/* How long the NAME in NAME[PID] is. */
size_t top_program_length(const char *name);
