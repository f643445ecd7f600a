#include "collect/trace/file_stats.h"

#include <linux/magic.h>

#include "collect/trace/map_delta.h"
#include "collect/trace/paths.h"
#include "model/row_sum.h"
#include "model/tables/active_files.h"
#include "util/text.h"

/* Without --all, the less busy are added up for each device. */
enum { MOST_ROWS = 256 };

/* All the uses of one path on one device. */
struct file_sum {
    struct amounts amounts;
    const char *path, *device;
    struct use_key busiest;
    double busiest_weight, users;
    char command[TASK_NAME_BYTES + 1];
    enum path_kind kind;
    uint64_t inode;
    bool sees_syncs, is_cached; /* the second is false for the filesystem's own rows */
};

static bool sees_syncs(const struct programs *programs, uint32_t magic)
{
    if (magic == EXT4_SUPER_MAGIC)
        return programs_attached(programs, "syncs_ext4");
    if (magic == XFS_SUPER_MAGIC)
        return programs_attached(programs, "syncs_xfs");
    return magic == BTRFS_SUPER_MAGIC && (programs_attached(programs, "syncs_btrfs") ||
                                          programs_attached(programs, "syncs_older_btrfs"));
}

/* A btrfs that no known mount shows is on the device that its bios went to. */
static struct device_stats *device_of_use(struct file_stats *files, const struct use_key *key,
                                          uint32_t filesystem)
{
    struct device_stats *device =
        device_stats_of_filesystem(files->sample->devices, key->device, (int32_t)key->pid);
    if (filesystem == 0 || filesystem >> KERNEL_MINOR_BITS != 0)
        return device;
    const struct phrase number = say_id(filesystem);
    struct device_stats **learned = name_map_obtain(&files->filesystems, number.text, NULL);
    if (*learned == NULL)
        *learned = device;
    return device != NULL ? device : *learned;
}

static void count_cache(struct file_stats *files, struct device_stats *device,
                        const struct use *use)
{
    const struct amounts *amounts = &use->amounts;
    files->asked_bytes += amounts->asked;
    files->fetched_bytes += amounts->fetched;
    files->own_asked_bytes += use->followed ? amounts->asked : 0;
    files->own_fetched_bytes += use->followed ? amounts->fetched : 0;
    if (device == NULL)
        return;
    device->has_filesystem |= amounts->asked + amounts->fetched > 0; /* in another namespace, too */
    device->asked_bytes += (double)amounts->asked;
    device->fetched_bytes += (double)amounts->fetched;
}

static enum path_kind spell_path(struct file_stats *files, const struct use_key *key,
                                 const struct use *use, const char *device)
{
    static const char *const names[] = {[PURPOSE_FILE] = REST_NAME,
                                        [PURPOSE_METADATA] = METADATA_NAME,
                                        [PURPOSE_JOURNAL] = JOURNAL_NAME,
                                        [PURPOSE_UNKNOWN] = UNKNOWN_NAME};
    files->path.length = 0;
    if (key->file > LAST_PURPOSE && use->file.filesystem != 0)
        return paths_name_file(files->sample->devices, &use->file, (int32_t)key->pid, device,
                               &files->path);
    if (key->file == PURPOSE_DEVICE)
        buf_printf(&files->path, "/dev/%s", text_or(device, "?"));
    else
        buf_add_text(&files->path, names[MIN(key->file, PURPOSE_UNKNOWN)]);
    return PATH_LEADS_NOWHERE;
}

static void add_amounts(struct amounts *sum, const struct amounts *more)
{
    sum->read += more->read;
    sum->written += more->written;
    sum->dirtied += more->dirtied;
    sum->asked += more->asked;
    sum->fetched += more->fetched;
    sum->syncs += more->syncs;
    sum->sync_ns += more->sync_ns;
}

/* What reaches storage outweighs what stays in the cache. */
static void note_user(struct file_stats *files, struct file_sum *sum, const struct use_key *key,
                      const struct use *use)
{
    const struct amounts *amounts = &use->amounts;
    const double weight = 1e3 * (double)(amounts->read + amounts->written + amounts->syncs) +
                          (double)(amounts->asked + amounts->dirtied);
    char user[48];
    bool added = false;
    text_format(user, sizeof user, "%p %u", (void *)sum, key->pid);
    name_map_obtain(&files->users, user, &added);
    sum->users += added;
    if (weight < sum->busiest_weight)
        return;
    sum->busiest = *key;
    sum->busiest_weight = weight;
    memcpy(sum->command, use->command, sizeof use->command);
}

static struct file_sum *sum_of(struct file_stats *files, const char *device)
{
    bool added = false;
    files->key.length = 0;
    buf_printf(&files->key, "%s %s", text_or(device, ""), buf_text(&files->path));
    struct file_sum *sum = name_map_obtain(&files->sums, buf_text(&files->key), &added);
    if (added)
        sum->path = arena_keep(&files->sample->frame->texts, buf_text(&files->path));
    sum->device = device;
    return sum;
}

static bool sees_reads(const struct programs *programs)
{
    return programs_see_reads(programs) && programs->running[GROUP_FETCHED];
}

/* Where no tracepoint marks their end, only the whole of tracing times them. */
static double sync_ms_of(const struct amounts *amounts)
{
    return amounts->sync_ns > 0 ? ratio((double)amounts->sync_ns / 1e6, (double)amounts->syncs)
                                : UNKNOWN;
}

static void add_own(struct file_stats *files, const struct file_sum *sum, const struct use *use)
{
    const struct amounts *amounts = &use->amounts;
    const bool reads = sum->is_cached && sees_reads(files->sample->programs);
    struct file_account file = {.read_bytes = (double)amounts->read,
                                .write_bytes = (double)amounts->written,
                                .dirtied_bytes =
                                    sum->is_cached ? (double)amounts->dirtied : UNKNOWN,
                                .asked_bytes = reads ? (double)amounts->asked : UNKNOWN,
                                .fetched_bytes = reads ? (double)amounts->fetched : UNKNOWN,
                                .syncs = sum->sees_syncs ? (double)amounts->syncs : UNKNOWN,
                                .sync_ms = sync_ms_of(amounts)};
    text_copy_elided(file.path, sizeof file.path, sum->path);
    text_copy(file.device, sizeof file.device, text_or(sum->device, ""));
    own_files_add(&files->own, file, use->file.filesystem != 0 ? use->key.file : 0,
                  use->file.named_ns);
}

static void take_use(void *context, const void *hash, const void *value)
{
    (void)hash;
    struct file_stats *files = context;
    const struct trace_sample *sample = files->sample;
    const struct use *use = value;
    const struct use_key *key = &use->key;
    if (!use->begun)
        return; /* it was taken as it was being made */
    struct device_stats *device = device_of_use(files, key, use->file.filesystem);
    count_cache(files, device, use);
    const bool wanted =
        use->followed || frame_table(sample->frame, &traced_file_schema)->state.collected;
    if (!wanted || sample_is_member(sample, device))
        return;
    const char *name = device != NULL ? device->reading->name : NULL;
    const enum path_kind kind = spell_path(files, key, use, name);
    struct file_sum *sum = sum_of(files, name);
    sum->kind = kind;
    sum->inode = use->file.number;
    sum->is_cached = key->file == PURPOSE_FILE || key->file > LAST_PURPOSE;
    sum->sees_syncs |= use->amounts.syncs > 0 || sees_syncs(sample->programs, use->file.magic);
    add_amounts(&sum->amounts, &use->amounts);
    if (key->file != PURPOSE_FILE)
        note_user(files, sum, key, use);
    if (use->followed)
        add_own(files, sum, use);
}

bool file_stats_take(struct file_stats *files, struct trace_sample *sample)
{
    files->sample = sample;
    files->asked_bytes = files->fetched_bytes = files->own_asked_bytes = files->own_fetched_bytes =
        0;
    files->sums.record_size = sizeof(struct file_sum);
    files->filesystems.record_size = sizeof(void *);
    const bool all_read = map_drain(programs_map(sample->programs, "storage_uses"),
                                    sizeof(uint64_t), sizeof(struct use), take_use, files);
    return map_drain(programs_map(sample->programs, "cache_uses"), sizeof(uint64_t),
                     sizeof(struct use), take_use, files) &&
           all_read;
}

/* The programs give no file that purpose, so here it stands for the rest. */
void file_stats_take_spill(struct file_stats *files, const struct spill_key *key,
                           const struct amounts *amounts)
{
    take_use(
        files, NULL,
        &(struct use){
            *amounts, {PURPOSE_FILE, 0, key->device}, .begun = true, .followed = key->followed});
}

static void add_row(const struct trace_sample *sample, const struct file_sum *sum)
{
    const struct amounts *amounts = &sum->amounts;
    struct active_file_row *row = frame_add_row(sample->frame, &traced_file_schema);
    row->path = sum->path;
    row->device = sum->device;
    if (sum->users > 0) {
        row->users = sum->users;
        row->pid = sum->busiest.pid;
        row->command =
            row->pid == 0 ? "(outside)" : arena_keep(&sample->frame->texts, sum->command);
    }
    row->inode = sum->kind != PATH_LEADS_NOWHERE ? (double)sum->inode : UNKNOWN;
    row->foreign = sum->kind == PATH_FOREIGN;
    if (sum->device != NULL) { /* a server's traffic is no device's */
        row->read_kib_s = sample_kib_s(sample, amounts->read);
        row->write_kib_s = sample_kib_s(sample, amounts->written);
    }
    if (sum->is_cached)
        row->dirtied_kib_s = sample_kib_s(sample, amounts->dirtied);
    if (sum->is_cached && sees_reads(sample->programs)) {
        row->asked_kib_s = sample_kib_s(sample, amounts->asked);
        row->fetched_kib_s = sample_kib_s(sample, amounts->fetched);
    }
    if (sum->sees_syncs) {
        row->syncs_s = sample_rate(sample, amounts->syncs);
        row->sync_ms = sync_ms_of(amounts);
    }
}

static void keep_busiest(struct frame *frame)
{
    struct table *table = frame_open_table(frame, &traced_file_schema);
    const size_t count = table->count;
    struct name_map rests = {0};
    table->count = 0;
    for (size_t i = 0; i < count; i++) { /* rows only move towards the front */
        struct active_file_row row = *(struct active_file_row *)table_row(table, i);
        const bool is_own_row = row.path[0] == '(' && !text_equal(row.path, REST_NAME);
        if (is_own_row || (i < MOST_ROWS && row.path[0] != '(')) {
            *(struct active_file_row *)frame_add_row(frame, &traced_file_schema) = row;
            continue;
        }
        row.path = REST_NAME;
        row.command = NULL;
        row.pid = row.users = row.inode = UNKNOWN;
        row_fold(frame, &traced_file_schema, &rests, text_or(row.device, ""), &row);
    }
    name_map_clear(&rests);
    active_files_sort(table);
}

void file_stats_fill(struct file_stats *files)
{
    struct frame *frame = files->sample->frame;
    if (frame_table(frame, &traced_file_schema)->state.collected) {
        for (size_t i = 0; i < files->sums.count; i++)
            add_row(files->sample, name_map_at(&files->sums, i));
        active_files_sort(frame_open_table(frame, &traced_file_schema));
        if (files->sums.count > MOST_ROWS && !files->sample->request->all)
            keep_busiest(frame);
    }
    name_map_clear(&files->sums);
    name_map_clear(&files->users);
    name_map_clear(&files->filesystems);
}

void file_stats_free(struct file_stats *files)
{
    own_files_free(&files->own);
    buf_free(&files->path);
    buf_free(&files->key);
}
