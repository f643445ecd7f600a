#include "collect/trace/user_stats.h"

#include <sys/sysmacros.h>

#include "collect/process/description.h"
#include "collect/trace/map_delta.h"
#include "collect/trace/paths.h"
#include "collect/trace/request_stats.h"
#include "model/tables/procs.h"
#include "util/text.h"

/* "/dev/shm (tmpfs)", for a filesystem that has no device; NULL if no mount shows it. */
static const char *name_filesystem(struct trace_sample *sample, uint32_t number, int32_t pid)
{
    struct all_device_stats *devices = sample->devices;
    char name[300];
    if (number >> KERNEL_MINOR_BITS != 0)
        return NULL;
    const struct mount *mount = mounts_of_number(devices->mounts, makedev(0, number));
    const struct mounts *foreign =
        mount == NULL ? foreign_mounts_of(&devices->foreign, devices->root, pid) : NULL;
    if (foreign != NULL)
        mount = mounts_of_number(foreign, makedev(0, number));
    if (mount == NULL)
        return NULL;
    text_format(name, sizeof name, "%.200s (%s%s)", mount->target, mount->type,
                foreign != NULL ? ", in its own mount namespace" : "");
    return arena_keep(&sample->frame->texts, name);
}

/* NULL if it gets none. `stats` is NULL if the device is unknown. */
static struct process_row *add_row_on(struct trace_sample *sample, const struct device_stats *stats,
                                      const struct amounts *amounts)
{
    if (!frame_table(sample->frame, &traced_process_schema)->state.collected ||
        sample_is_member(sample, stats))
        return NULL;
    const bool *running = sample->programs->running;
    struct process_row *row = frame_add_row(sample->frame, &traced_process_schema);
    row->traced = true;
    row->device = stats == NULL ? NULL : stats->reading->name;
    row->read_kib_s = sample_kib_s(sample, amounts->read);
    row->write_kib_s = sample_kib_s(sample, amounts->written + amounts->dirtied);
    row->writeback_kib_s = sample_kib_s(sample, amounts->written_back);
    if (running[GROUP_REQUESTS] && running[GROUP_BIOS])
        row->owed_kib_s = row->ops_s = 0;
    if (running[GROUP_SYNCS])
        row->syncs_s = sample_rate(sample, amounts->syncs);
    if (running[GROUP_REFUSALS]) {
        row->refusals_s = sample_rate(sample, amounts->refusals);
        row->over_quota_s = sample_rate(sample, amounts->over_quota);
    }
    return row;
}

static struct process_row *add_row(struct trace_sample *sample, uint32_t device,
                                   const struct user *user)
{
    const struct amounts *amounts = &user->amounts;
    const struct device_stats *stats =
        device_stats_of_filesystem(sample->devices, device, (int32_t)user->pid);
    const bool did_nothing = memcmp(amounts, &(struct amounts){0}, sizeof *amounts) == 0;
    /* Of a process outside dmon's PID namespace, neither the name nor the filesystem could be told.
     */
    const bool is_placeless = stats == NULL && amounts->refusals > 0 && user->pid != 0;
    if (!is_placeless && (stats == NULL || did_nothing))
        return NULL;
    if (stats != NULL && user->name[0] != '\0')
        ledger_credit(sample->ledger, stats->reading->name, user);
    struct process_row *row = add_row_on(sample, stats, amounts);
    if (row != NULL && is_placeless)
        row->refused_on = name_filesystem(sample, device, (int32_t)user->pid);
    return row;
}

static const char *task_name(struct frame *frame, const char name[TASK_NAME_BYTES])
{
    return arena_text(&frame->texts, name, strnlen(name, TASK_NAME_BYTES));
}

const char *user_stats_name(struct frame *frame, uint32_t pid, const char name[TASK_NAME_BYTES])
{
    return pid == 0 ? "(outside)" : task_name(frame, name);
}

void user_stats_add_requests(struct trace_sample *sample, const struct device_stats *device,
                             uint32_t tid, const struct owner_row *owner)
{
    const struct device_stats *head = device_stats_head(sample->devices, device);
    struct process_row *row =
        owner->op == OP_READ || owner->op == OP_WRITE
            ? add_row_on(sample, head != NULL ? head : device, &(struct amounts){0})
            : NULL;
    if (row == NULL)
        return;
    row->pid = owner->pid;
    row->tid = tid;
    row->command = owner->command;
    row->ops_s = owner->requests_s;
    row->op_ms = owner->op_ms;
    row->owed_kib_s = owner->op == OP_WRITE ? owner->kib_s : 0;
}

static void take_user(void *context, const void *any_key, const void *value)
{
    struct trace_sample *sample = context;
    const struct user_key *key = any_key;
    const struct user *user = value;
    struct process_row *row = add_row(sample, key->device, user);
    if (row == NULL)
        return;
    row->pid = user->pid;
    row->tid = key->tid;
    row->command = user_stats_name(sample->frame, user->pid, user->name);
}

void user_stats_take_spill(struct trace_sample *sample, uint32_t device,
                           const struct amounts *amounts)
{
    struct process_row *row = add_row(sample, device, &(struct user){.amounts = *amounts});
    if (row != NULL)
        row->command = REST_NAME;
}

static void take_identity(void *context, const void *key, const void *value)
{
    const struct task_identity *identity = value;
    if (identity->complete)
        *(struct task_identity *)name_map_obtain(context, say_id(*(const uint32_t *)key).text,
                                                 NULL) = *identity;
}

static const char *spell(struct frame *frame, const struct command_line *line)
{
    char text[COMMAND_LINE_MAX] = "";
    if (line->length > 0)
        description_spell_command_line(line->bytes, MIN(line->length, sizeof line->bytes),
                                       line->length > sizeof line->bytes, text);
    return arena_keep(&frame->texts, text);
}

static void describe(const struct task_identity *identity, struct process_row *row,
                     struct frame *frame)
{
    static struct buf cgroup; /* kept, so that a row allocates nothing */
    cgroup.length = 0;
    paths_join(&identity->cgroup, &cgroup);
    row->uid = identity->uid;
    row->ppid = identity->ppid;
    row->parent = identity->ppid > 0 ? task_name(frame, identity->parent) : NULL;
    row->cmdline = spell(frame, &identity->line);
    row->parent_cmdline = spell(frame, &identity->parent_line);
    row->cgroup = arena_keep(&frame->texts, buf_text(&cgroup));
}

/* A thread that comes between the two reads is described a sample before its figures come. */
bool user_stats_take(struct user_stats *users, struct trace_sample *sample)
{
    const struct programs *programs = sample->programs;
    users->identities.record_size = sizeof(struct task_identity);
    name_map_sweep(&users->identities);
    bool all_read = map_drain(programs_map(programs, "users"), sizeof(struct user_key),
                              sizeof(struct user), take_user, sample);
    all_read &= owner_stats_take(sample);
    all_read &= map_drain(programs_map(programs, "identities"), sizeof(uint32_t),
                          sizeof(struct task_identity), take_identity, &users->identities);
    const struct table *table = frame_table(sample->frame, &traced_process_schema);
    struct disk_row *total = frame_total(sample->frame);
    if (total != NULL && table->state.collected && programs->running[GROUP_REFUSALS])
        total->refusals_s = 0;
    for (size_t i = 0; i < table->count; i++) {
        struct process_row *row = table_row(table, i);
        if (total != NULL)
            total->refusals_s += row->refusals_s;
        const struct task_identity *identity =
            row->pid > 0 ? name_map_find(&users->identities, say_id(row->pid).text) : NULL;
        if (identity != NULL)
            describe(identity, row, sample->frame);
    }
    return all_read;
}

void user_stats_free(struct user_stats *users)
{
    name_map_clear(&users->identities);
}
