/* A process's parent, and the script or unit that started it. */
#pragma once

#include "collect/collector.h"
#include "collect/process/description.h"

/* A zeroed one is empty. Its user sweeps it. */
struct lineages {
    struct name_map by_parent;
};

/* Fills `parent`, `parent_cmdline` and `started_by` from the row's `ppid`. */
void lineage_fill(struct lineages *lineages, int proc, const struct collect_request *request,
                  const char *cgroup, struct process_row *row, struct arena *texts);
