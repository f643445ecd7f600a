/* Adds up the rows of a table of processes by one of their texts. */
#pragma once

#include "model/listing.h"
#include "model/tables/procs.h"

enum grouping { GROUP_BY_NOTHING, GROUP_BY_NAME, GROUP_BY_USER, GROUP_BY_CGROUP, GROUPINGS };
/* For the option; they begin at GROUP_BY_NAME, and NULL follows. */
extern const char *const grouping_words[];

const struct column *grouping_column(enum grouping grouping);
/* Replaces the listing's processes with their groups, the busiest first. Those are kept in
 * `groups`, and their texts stay the processes'. */
void process_groups_make(struct listing *listing, enum grouping grouping, struct frame *groups);
