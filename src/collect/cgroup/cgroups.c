/* The worker that walks the cgroups. It keeps no descriptor, which would keep their mount busy. */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/cgroup/node.h"
#include "collect/cgroup/stand_in.h"
#include "collect/collector.h"
#include "model/tables/cgroups.h"
#include "model/tables/procs.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* Memory and limits cost most to read. Among more cgroups than this, those that neither move data
 * nor wait take turns, of so many samples at most. */
enum { DETAILED_EACH_SAMPLE = 200, LONGEST_TURN = 10 };
/* A container's files can come a moment after its cgroup. */
enum { NAME_TRIES = 4, MOST_DEPTH = 64 };
#define NAME_RETRY_NS (3 * NS_PER_S)
#define NAME_PATIENCE_NS (50 * NS_PER_MS)

struct walker {
    struct sysroot root;
    struct mounts mounts;
    int mounts_watch;
    struct hierarchy hierarchies[HIERARCHIES];
    struct name_map nodes;
    struct stacked_devices devices;
    struct amounts_list io;
    struct buf text;
    uint64_t sample, turn;
    double interval_s;
    char path[PATH_MAX];
    enum hierarchy_kind kind;
    bool blkio_counts;
};

static void release_node(void *record)
{
    struct cgroup_node *node = record;
    free(node->name);
    free(node->search);
    free(node->uses.all);
    free(node->limits.all);
}

static bool open_walker(void *state, const struct collect_request *request, struct error *error)
{
    struct walker *walker = state;
    if (!sysroot_open(&walker->root, request->sysroot, error))
        return false;
    walker->nodes = NAME_MAP_OF(struct cgroup_node, release_node);
    walker->devices.root = &walker->root;
    walker->mounts_watch = mounts_open_watch(&walker->root);
    return true;
}

static void search_name(struct side_job *job)
{
    struct name_search *search = (struct name_search *)job;
    search->found = cgroup_name_by_files(search->root, search->path, search->name);
}

/* Only a cgroup that is not the machine's root has a type. */
static const char *name_of_root(const struct walker *walker, const struct cgroup_place *place)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", place->name,
                walker->kind == HIERARCHY_UNIFIED ? "cgroup.type" : "release_agent");
    const bool is_machine = io_exists(place->parent, path) != (walker->kind == HIERARCHY_UNIFIED);
    return is_machine ? "(machine)" : "(this container)";
}

static void give_name(struct walker *walker, struct cgroup_node *node,
                      const struct cgroup_place *place)
{
    char name[CGROUP_NAME_MAX];
    const bool may_have_better = cgroup_name_by_path(walker->path, name);
    node->name = memory_copy_text(name[0] != '\0' ? name : name_of_root(walker, place));
    if (!may_have_better)
        return;
    node->search = memory_new(1, sizeof *node->search);
    node->search->job.run = search_name;
    node->search->root = &walker->root;
    node->search->path = name_map_name(node);
}

static void see_to_name(struct cgroup_node *node, bool may_ask)
{
    struct name_search *search = node->search;
    if (search == NULL || search->job.busy)
        return;
    if (search->found)
        memory_replace_text(&node->name, search->name);
    if (search->found || search->tries == NAME_TRIES) {
        free(search);
        node->search = NULL;
    } else if (may_ask && clock_now_ns() >= search->due_ns) {
        search->tries++;
        search->due_ns = clock_now_ns() + NAME_RETRY_NS;
        side_jobs_add(&search->job);
    }
}

/* A cgroup that was not there at the last sample has counted from 0 since. */
static void start_afresh(struct cgroup_node *node, uint64_t inode)
{
    node->inode = inode;
    node->uses.count = node->limits.count = 0;
    node->pressure_us = 0;
    node->memory = (struct cgroup_memory){UNKNOWN, UNKNOWN, 0, UNKNOWN};
    node->refault_kib_s = UNKNOWN;
    node->details_sample = 0;
}

static struct cgroup_node *meet(struct walker *walker, const struct cgroup_node *parent,
                                const struct cgroup_place *place, uint64_t inode)
{
    bool added = false;
    struct cgroup_node *node = name_map_obtain(&walker->nodes, walker->path, &added);
    if (added)
        give_name(walker, node, place);
    if (node->sample == walker->sample)
        return node; /* in another hierarchy */
    if (added || node->inode != inode)
        start_afresh(node, inode);
    node->parent = parent;
    node->has_processes = false;
    node->sample = walker->sample;
    node->has_counters = node->is_active = false;
    node->pressure_pct = UNKNOWN;
    node->refault_kib_s = known(node->refault_kib_s) ? 0 : UNKNOWN;
    return node;
}

static void read_pressure(const struct walker *walker, struct cgroup_node *node,
                          const struct cgroup_place *place)
{
    const double now_us = cgroup_read_pressure_us(place);
    const double grown_us = now_us - node->pressure_us;
    if (!known(now_us))
        return;
    const double share = grown_us >= 0 ? ratio(grown_us / 1e6, walker->interval_s) : UNKNOWN;
    node->pressure_pct = share > 1 ? 100 : 100 * share;
    node->pressure_us = now_us;
    node->is_active |= grown_us > 0;
}

/* False if this hierarchy has no counters for it. */
static bool read_io(struct walker *walker, struct cgroup_node *node,
                    const struct cgroup_place *place)
{
    if (!cgroup_read_io(place, &walker->io))
        return false;
    /* Newer kernels count in version 1 only where there is a limit. The top has none, so it tells
     * whether another cgroup's zeros can be believed. */
    if (walker->kind == HIERARCHY_BLKIO &&
        text_equal(walker->path, walker->hierarchies[walker->kind].top))
        walker->blkio_counts = cgroup_has_old_counts(place);
    node->has_counters =
        walker->kind != HIERARCHY_BLKIO || walker->blkio_counts || node->limits.count > 0;
    device_uses_take(&node->uses, &walker->io, walker->interval_s, &walker->devices);
    for (size_t i = 0; i < node->uses.count; i++)
        node->is_active |= node->uses.all[i].per_s[READS] + node->uses.all[i].per_s[WRITES] > 0;
    return true;
}

static bool wants_details(const struct walker *walker, const struct cgroup_node *node)
{
    const bool may_be_active =
        node->is_active || (!node->has_counters && !known(node->pressure_pct));
    if (may_be_active || node->details_sample == 0 || node->details_sample == walker->sample)
        return true;
    /* The second sample is the first that gives a rate. */
    return walker->sample == 2 || (text_hash(walker->path) + walker->sample) % walker->turn == 0;
}

static void read_details(const struct walker *walker, struct cgroup_node *node,
                         const struct cgroup_place *place)
{
    const double refaults_before = node->memory.refault_pages;
    if (node->details_sample != walker->sample) { /* a controller may have been switched off */
        node->limits.count = 0;
        node->memory = (struct cgroup_memory){UNKNOWN, UNKNOWN, refaults_before, UNKNOWN};
        node->refault_kib_s = UNKNOWN;
    }
    node->details_sample = walker->sample;
    if (cgroup_read_limits(place, &node->limits))
        node->hands_limits_down = walker->kind == HIERARCHY_UNIFIED;
    if (!cgroup_read_memory(place, &node->memory))
        return;
    const double refaults = node->memory.refault_pages - refaults_before;
    node->refault_kib_s =
        refaults >= 0 ? ratio(refaults * getpagesize() / 1024, walker->interval_s) : UNKNOWN;
}

static void visit(struct walker *walker, const struct cgroup_node *parent, int directory,
                  const char *name, uint32_t depth);

static void visit_children(struct walker *walker, const struct cgroup_node *node,
                           const struct cgroup_place *place, uint32_t depth)
{
    const size_t length = strlen(walker->path);
    DIR *listing = io_open_directory(place->parent, place->name);
    for (const struct dirent *entry; (entry = io_next_entry(listing)) != NULL;) {
        const bool may_be_cgroup = entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN;
        if (!may_be_cgroup || length + 1 + strlen(entry->d_name) >= sizeof walker->path)
            continue;
        text_append(walker->path, sizeof walker->path, "%s%s", length > 1 ? "/" : "",
                    entry->d_name);
        visit(walker, node, dirfd(listing), entry->d_name, depth + 1);
        walker->path[length] = '\0';
    }
    io_close_directory(listing);
}

static void visit(struct walker *walker, const struct cgroup_node *parent, int directory,
                  const char *name, uint32_t depth)
{
    const struct cgroup_place place = {walker->kind, directory, name, &walker->text};
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode))
        return;
    struct cgroup_node *node = meet(walker, parent, &place, status.st_ino);
    node->has_processes |= walker->kind != HIERARCHY_MEMORY;
    read_pressure(walker, node, &place);
    const bool has_io = read_io(walker, node, &place);
    if (wants_details(walker, node))
        read_details(walker, node, &place);
    if (has_io)
        device_uses_pass_limits(&node->uses, &node->limits, walker->interval_s);
    /* With two links it has no directory below it, and its dozens of files need no listing. */
    if (status.st_nlink != 2 && depth < MOST_DEPTH)
        visit_children(walker, node, &place, depth);
}

static void walk(struct walker *walker)
{
    if (walker->sample == 1 || poll(&(struct pollfd){walker->mounts_watch, POLLPRI, 0}, 1, 0) > 0) {
        mounts_load(&walker->mounts, &walker->root);
        hierarchies_find(&walker->root, &walker->mounts, walker->hierarchies);
    }
    walker->turn = CLAMP((walker->nodes.count + DETAILED_EACH_SAMPLE - 1) / DETAILED_EACH_SAMPLE, 1,
                         LONGEST_TURN);
    for (walker->kind = 0; walker->kind < HIERARCHIES; walker->kind++) {
        const struct hierarchy *hierarchy = &walker->hierarchies[walker->kind];
        text_copy(walker->path, sizeof walker->path, hierarchy->top);
        if (hierarchy->directory[0] != '\0')
            visit(walker, NULL, walker->root.fd, hierarchy->directory, 0);
    }
}

static bool is_kept(void *context, void *record)
{
    const struct cgroup_node *node = record;
    return node->sample == ((const struct walker *)context)->sample ||
           (node->search != NULL && node->search->job.busy);
}

static void collect(void *state, const struct collect_request *request, struct frame *frame)
{
    (void)request;
    struct walker *walker = state;
    struct table *table = frame_open_table(frame, &cgroup_schema);
    walker->sample++;
    walker->interval_s = frame->interval_s;
    walk(walker);
    name_map_keep_if(&walker->nodes, is_kept, walker);
    for (size_t i = 0; i < walker->nodes.count; i++)
        see_to_name(name_map_at(&walker->nodes, i), true);
    side_jobs_run(NAME_PATIENCE_NS);
    for (size_t i = 0; i < walker->nodes.count; i++)
        see_to_name(name_map_at(&walker->nodes, i), false);
    for (size_t i = 0; i < walker->nodes.count; i++) {
        const struct cgroup_node *node = name_map_at(&walker->nodes, i);
        if (node->sample == walker->sample)
            node_add_rows(node, &walker->devices, frame);
    }
    table->state.fresh = known(frame->interval_s) && table->count > 0;
    if (table->count == 0)
        text_copy(table->state.trouble, sizeof table->state.trouble,
                  "No cgroup filesystem is mounted; mount cgroup2 on /sys/fs/cgroup.");
    const bool is_version_1 = walker->hierarchies[HIERARCHY_BLKIO].directory[0] != '\0';
    for (size_t i = 0; i < table->count; i++)
        ((struct cgroup_row *)table_row(table, i))->io_version = is_version_1 ? 1 : 2;
    if (is_version_1)
        table->state.remark =
            walker->hierarchies[HIERARCHY_UNIFIED].directory[0] != '\0'
                ? "cgroup v1: delayed writes are neither charged to their cgroup nor limited."
                : "cgroup v1: no pressure, and delayed writes are neither charged nor limited.";
}

const struct collector collector_cgroups = {
    "dmon-cgroups",           &cgroup_schema,
    .joins = &process_schema, .joined_needs = NEED_CGROUPS | NEED_PROCESS_DEVICES,
    .knows_sysroots = true,   .state_size = sizeof(struct walker),
    .open = open_walker,      .collect = collect,
    .join = stand_in_join};
