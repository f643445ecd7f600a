/* Makes the table of traced threads. */
#pragma once

#include "collect/trace/sample.h"

/* A zeroed one is ready. */
struct user_stats {
    struct name_map identities; /* by pid, of this sample and the one before */
};

/* For a task's name as the programs keep it. */
const char *user_stats_name(struct frame *frame, uint32_t pid, const char name[TASK_NAME_BYTES]);
/* Adds a row with an owner's reads or writes. */
void user_stats_add_requests(struct trace_sample *sample, const struct device_stats *device,
                             uint32_t tid, const struct owner_row *owner);
/* Empties the maps of users and identities. False if one could not be read. */
bool user_stats_take(struct user_stats *users, struct trace_sample *sample);
/* Adds the row for what found no room in the map. */
void user_stats_take_spill(struct trace_sample *sample, uint32_t device,
                           const struct amounts *amounts);
void user_stats_free(struct user_stats *users);
