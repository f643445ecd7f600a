/* I/O limits in words, and those that dmon itself is under. */
#pragma once

#include "collect/cgroup/cgroup_files.h"

/* Adds "50 reads/s, 10 MB/s written on sda". */
void limit_spell(const struct device_amounts *limit, const char *device, char *text, size_t size);
/* How much of it these amounts a second use, in per cent. */
double limit_used_pct(const struct device_amounts *limit, const double per_s[AMOUNTS]);

enum { MOST_OWN_LIMITS = 8 };
/* From so much of a limit used, it is the limit that sets the speed. */
#define LIMIT_BINDS_PCT 70.0

struct own_limits {
    struct own_limit {
        struct device_amounts amounts;
        char device[DEVICE_NAME_MAX];
        char text[256]; /* with the cgroup that sets it */
        enum hierarchy_kind kind;
        char directory[PATH_MAX]; /* of that cgroup */
    } all[MOST_OWN_LIMITS];
    size_t count;
};

/* Those of this process's cgroup and its ancestors, as far as they can be seen. With `devices`,
 * only the ones on a name in that set. */
void own_limits_find(const struct sysroot *root, const struct name_map *devices,
                     struct own_limits *limits);

/* What the cgroups that set them have moved on their devices. */
struct limit_counts {
    double at[MOST_OWN_LIMITS][AMOUNTS];
};

void own_limits_count(const struct sysroot *root, const struct own_limits *limits,
                      struct limit_counts *counts);
/* Adds to `sum` how the counts have grown. */
void limit_counts_add_growth(struct limit_counts *sum, const struct limit_counts *before,
                             const struct limit_counts *after);
/* The one of which so much in so many seconds uses most, and how much. NULL if there is none. */
const struct own_limit *own_limits_tightest(const struct own_limits *limits,
                                            const struct limit_counts *moved, double seconds,
                                            double *used_pct);
