#include "collect/cgroup/limits.h"

#include <stdlib.h>
#include <string.h>

#include "model/tables/cgroups.h"
#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

void limit_spell(const struct device_amounts *limit, const char *device, char *text, size_t size)
{
    static const char *const words[AMOUNTS] = {"reads/s", "read", "writes/s", "written"};
    const char *separator = "";
    for (enum amount amount = 0; amount < AMOUNTS; amount++) {
        const double most = limit->at[amount];
        if (!known(most))
            continue;
        const struct phrase figure =
            amount == READS || amount == WRITES ? say_id(most) : say_speed(most / 1024);
        text_append(text, size, "%s%s %s", separator, figure.text, words[amount]);
        separator = ", ";
    }
    text_append(text, size, " on %s", device);
}

double limit_used_pct(const struct device_amounts *limit, const double per_s[AMOUNTS])
{
    double share = UNKNOWN;
    for (enum amount amount = 0; amount < AMOUNTS; amount++)
        share = max_known(share, ratio(per_s[amount], limit->at[amount]));
    return 100 * share;
}

/* A line is "ID:CONTROLLERS:PATH". */
static bool find_own_cgroup(const char *lines, enum hierarchy_kind kind, char path[PATH_MAX])
{
    for (char line[PATH_MAX]; text_next_word(&lines, '\n', line, sizeof line);) {
        char *controllers = strchr(line, ':');
        char *end = controllers != NULL ? strchr(++controllers, ':') : NULL;
        if (end == NULL)
            continue;
        *end = '\0';
        text_copy(path, PATH_MAX, end + 1);
        if (kind == HIERARCHY_BLKIO ? text_has_word(controllers, ',', "blkio")
                                    : controllers[0] == '\0')
            return true;
    }
    return false;
}

struct search {
    const struct sysroot *root;
    const struct name_map *devices;
    struct own_limits *limits;
    struct amounts_list found;
    struct buf text;
};

static void add_found(struct search *search, const struct cgroup_place *place, const char *cgroup)
{
    struct own_limits *limits = search->limits;
    for (size_t i = 0; i < search->found.count && limits->count < MOST_OWN_LIMITS; i++) {
        struct own_limit *limit = &limits->all[limits->count];
        *limit = (struct own_limit){.amounts = search->found.all[i], .kind = place->kind};
        text_copy(limit->directory, sizeof limit->directory, place->name);
        if (!sysfs_device_by_number(search->root, limit->amounts.major, limit->amounts.minor,
                                    limit->device))
            continue;
        if (search->devices != NULL && name_map_find(search->devices, limit->device) == NULL)
            continue;
        limit_spell(&limit->amounts, limit->device, limit->text, sizeof limit->text);
        text_append(limit->text, sizeof limit->text, ", set on %s",
                    text_or(strrchr(cgroup, '/') + 1, "this container"));
        limits->count++;
    }
}

/* Version 1 does not hand a limit down. */
static void search_upwards(struct search *search, const struct hierarchy *hierarchy,
                           enum hierarchy_kind kind, char *cgroup)
{
    for (bool more = true; more && cgroup_contains(hierarchy->top, cgroup);) {
        char directory[PATH_MAX];
        const char *below =
            text_equal(hierarchy->top, "/") ? cgroup : cgroup + strlen(hierarchy->top);
        text_format(directory, sizeof directory, "%s%s", hierarchy->directory, below);
        const struct cgroup_place place = {kind, search->root->fd, directory, &search->text};
        if (cgroup_read_limits(&place, &search->found))
            add_found(search, &place, cgroup);
        more = kind == HIERARCHY_UNIFIED && cgroup_go_up(cgroup);
    }
}

void own_limits_find(const struct sysroot *root, const struct name_map *devices,
                     struct own_limits *limits)
{
    struct search search = {root, devices, .limits = limits};
    struct hierarchy hierarchies[HIERARCHIES];
    struct mounts mounts = {0};
    struct buf lines = {0};
    char cgroup[PATH_MAX];
    limits->count = 0;
    mounts_load(&mounts, root);
    hierarchies_find(root, &mounts, hierarchies);
    io_read_file(root->fd, "proc/self/cgroup", &lines);
    for (enum hierarchy_kind kind = HIERARCHY_UNIFIED; kind <= HIERARCHY_BLKIO; kind++)
        if (hierarchies[kind].directory[0] != '\0' &&
            find_own_cgroup(buf_text(&lines), kind, cgroup))
            search_upwards(&search, &hierarchies[kind], kind, cgroup);
    free(search.found.all);
    buf_free(&search.text);
    buf_free(&lines);
    mounts_free(&mounts);
}

void own_limits_count(const struct sysroot *root, const struct own_limits *limits,
                      struct limit_counts *counts)
{
    struct amounts_list io = {0};
    struct buf text = {0};
    memset(counts, 0, sizeof *counts);
    for (size_t i = 0; i < limits->count; i++) {
        const struct own_limit *limit = &limits->all[i];
        const struct cgroup_place place = {limit->kind, root->fd, limit->directory, &text};
        const bool is_read = cgroup_read_io(&place, &io);
        const struct device_amounts *moved =
            is_read ? amounts_find(&io, limit->amounts.major, limit->amounts.minor) : NULL;
        for (enum amount amount = 0; amount < AMOUNTS; amount++)
            counts->at[i][amount] =
                is_read ? or_zero(moved != NULL ? moved->at[amount] : 0) : UNKNOWN;
    }
    free(io.all);
    buf_free(&text);
}

void limit_counts_add_growth(struct limit_counts *sum, const struct limit_counts *before,
                             const struct limit_counts *after)
{
    for (size_t i = 0; i < MOST_OWN_LIMITS; i++)
        for (enum amount amount = 0; amount < AMOUNTS; amount++)
            sum->at[i][amount] += after->at[i][amount] - before->at[i][amount];
}

const struct own_limit *own_limits_tightest(const struct own_limits *limits,
                                            const struct limit_counts *moved, double seconds,
                                            double *used_pct)
{
    const struct own_limit *tightest = NULL;
    *used_pct = UNKNOWN;
    for (size_t i = 0; i < limits->count; i++) {
        double per_s[AMOUNTS];
        for (enum amount amount = 0; amount < AMOUNTS; amount++)
            per_s[amount] = ratio(moved->at[i][amount], seconds);
        const double pct = limit_used_pct(&limits->all[i].amounts, per_s);
        if (tightest == NULL || pct > or_zero(*used_pct)) {
            tightest = &limits->all[i];
            *used_pct = pct;
        }
    }
    return tightest;
}
