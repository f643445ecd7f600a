/* Makes the table of traced threads. */
#pragma once

#include "collect/trace/sample.h"

/* A zeroed one is ready. */
struct user_stats {
    struct name_map identities; /* by pid, of this sample and the one before */
};

/* Empties the maps of users and identities. False if one could not be read. */
bool user_stats_take(struct user_stats *users, struct trace_sample *sample);
/* Adds the row for what found no room in the map. */
void user_stats_take_spill(struct trace_sample *sample, uint32_t device,
                           const struct amounts *amounts);
void user_stats_free(struct user_stats *users);
