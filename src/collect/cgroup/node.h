/* What the worker knows of one cgroup, and how that becomes its rows. */
#pragma once

#include "collect/cgroup/device_uses.h"
#include "collect/cgroup/names.h"
#include "model/frame.h"
#include "util/side_jobs.h"

struct name_search {
    struct side_job job;
    const struct sysroot *root;
    const char *path;
    char name[CGROUP_NAME_MAX];
    bool found;
    uint32_t tries;
    int64_t due_ns;
};

/* A record of a name map, by its path. */
struct cgroup_node {
    const struct cgroup_node *parent;
    char *name;
    struct name_search *search; /* while its runtime's files may have a better name */
    uint64_t inode, sample, details_sample;

    struct device_uses uses;
    struct amounts_list limits;
    bool has_processes; /* by their paths; not so if only version 1's memory controller has it */
    bool has_counters, hands_limits_down, is_active;
    double pressure_us, pressure_pct, refault_kib_s;
    struct cgroup_memory memory;
};

void node_add_rows(const struct cgroup_node *node, struct stacked_devices *devices,
                   struct frame *frame);
