/* Loads the programs of waits.bpf.c, and runs those that are run on demand. */
#pragma once

#include "collect/waits/census.h"
#include "collect/waits/shared.h"

enum { MOST_HOOKS = 24 };

/* A zeroed one is stopped. */
struct wait_programs {
    struct bpf_object *object;
    struct bpf_link *iterator, *hooks[MOST_HOOKS];
    size_t hook_count;
};

/* Stop them either way. */
bool wait_programs_start(struct wait_programs *programs, enum census_level level,
                         struct error *error);
int wait_programs_map(const struct wait_programs *programs, const char *name);
/* Replaces `records` with a struct task_record for each thread. */
bool wait_programs_list_tasks(const struct wait_programs *programs, struct buf *records);
/* The function that a frame returns into; "" if it is unknown. */
void wait_programs_name_frame(const struct wait_programs *programs, uint64_t address,
                              char name[SYMBOL_BYTES]);
void wait_programs_stop(struct wait_programs *programs);
