/* Cgroups as a tree. */
#pragma once

#include "model/listing.h"

/* Puts each of the listed rows under its nearest ancestor that is listed too. Siblings keep their
 * order. */
void cgroup_tree_arrange(struct listing *listing);
