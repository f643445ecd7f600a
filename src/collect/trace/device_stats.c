#include "collect/trace/device_stats.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "collect/trace/shared.h"
#include "util/text.h"

static void release_stats(void *record)
{
    free(((struct device_stats *)record)->times);
}

static void restart(struct device_stats *stats, const struct reading *reading)
{
    *stats = (struct device_stats){.reading = reading, .times = stats->times, .oldest_ms = UNKNOWN};
    for (size_t op = 0; stats->times != NULL && op < OP_KINDS; op++)
        if (stats->times[op].count > 0)
            memset(&stats->times[op], 0, sizeof stats->times[op]);
}

static uint32_t kernel_number(uint32_t major_part, uint32_t minor_part)
{
    return major_part << KERNEL_MINOR_BITS | minor_part;
}

static uint32_t number_of_hidden(const struct sysroot *root, const char *device)
{
    const double sequence = sysfs_number(root, device, "diskseq");
    if (known(sequence))
        return (uint64_t)sequence % (1U << KERNEL_MINOR_BITS);
    struct disk_name name = {{0}};
    memcpy(&name, device, MIN(strlen(device), sizeof name));
    return number_of_name(&name);
}

static struct device_stats *first_device_of(const struct all_device_stats *devices,
                                            const struct mount *mount)
{
    char name[DEVICE_NAME_MAX];
    const char *names = mount->devices;
    /* ZFS bypasses the page cache and issues its I/O from threads of its own, so what is traced of
     * its files says nothing about a disk. */
    if (text_equal(mount->type, "zfs"))
        return NULL;
    return text_next_word(&names, ' ', name, sizeof name) ? name_map_find(&devices->by_name, name)
                                                          : NULL;
}

void device_stats_begin(struct all_device_stats *devices, const struct snapshot *snapshot,
                        const struct mounts *mounts, const struct sysroot *root)
{
    devices->by_name.record_size = sizeof(struct device_stats);
    devices->by_name.release = release_stats;
    devices->by_number.record_size = sizeof(void *);
    devices->mounts = mounts;
    devices->root = root;
    restart(&devices->total, NULL);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct reading *reading = &snapshot->readings[i];
        if (reading->calls != NULL)
            continue; /* NFS makes no bios, so each of its reads would pass for a hit */
        struct device_stats *stats = name_map_obtain(&devices->by_name, reading->name, NULL);
        uint32_t number = kernel_number(reading->major, reading->minor);
        if (number == 0)
            number = number_of_hidden(root, reading->name);
        restart(stats, reading);
        *(struct device_stats **)name_map_obtain(&devices->by_number, say_id(number).text, NULL) =
            stats;
    }
    name_map_sweep(&devices->by_name);
    name_map_sweep(&devices->by_number);
    for (size_t i = 0; i < mounts->count; i++) {
        struct device_stats *stats = first_device_of(devices, &mounts->all[i]);
        if (stats != NULL)
            stats->has_filesystem = true;
    }
}

struct device_stats *device_stats_of_number(const struct all_device_stats *devices, uint32_t number)
{
    struct device_stats *const *found = name_map_find(&devices->by_number, say_id(number).text);
    return found != NULL ? *found : NULL;
}

struct device_stats *device_stats_of_filesystem(struct all_device_stats *devices, uint32_t number,
                                                int32_t user)
{
    if (number >> KERNEL_MINOR_BITS != 0)
        return device_stats_of_number(devices, number);
    const struct mount *mount = mounts_of_number(devices->mounts, makedev(0, number));
    if (mount == NULL && user > 0) {
        const struct mounts *foreign = foreign_mounts_of(&devices->foreign, devices->root, user);
        mount = foreign != NULL ? mounts_of_number(foreign, makedev(0, number)) : NULL;
    }
    return mount != NULL ? first_device_of(devices, mount) : NULL;
}

static const struct device_info *info_of(const struct device_stats *stats)
{
    return stats != NULL && stats->reading != NULL ? stats->reading->info : NULL;
}

static bool is_head(const struct device_stats *stats)
{
    const struct device_info *info = info_of(stats);
    return info != NULL && info->type == TYPE_DISK && info->parents != NULL;
}

/* The next one that the same request counts for: a partition's disk, a path's head, then `total`.
 */
static struct device_stats *next_sum(struct all_device_stats *devices,
                                     const struct device_stats *stats)
{
    const struct device_info *info = info_of(stats);
    char name[DEVICE_NAME_MAX];
    if (info == NULL)
        return NULL;
    if (info->type == TYPE_PART && info->parents != NULL) {
        struct device_stats *disk = name_map_find(&devices->by_name, info->parents);
        return info_of(disk) != NULL && info_of(disk)->type != TYPE_PART ? disk : NULL;
    }
    if (info->type == TYPE_PATH && device_head_of_path(stats->reading->name, name)) {
        struct device_stats *head = name_map_find(&devices->by_name, name);
        return is_head(head) ? head : &devices->total;
    }
    return info->type == TYPE_DISK ? &devices->total : NULL;
}

const struct device_stats *device_stats_whole(struct all_device_stats *devices,
                                              const struct device_stats *stats)
{
    const bool is_part = info_of(stats) != NULL && info_of(stats)->type == TYPE_PART;
    const struct device_stats *disk = is_part ? next_sum(devices, stats) : NULL;
    return disk != NULL ? disk : stats;
}

const struct device_stats *device_stats_head(struct all_device_stats *devices,
                                             const struct device_stats *stats)
{
    const bool is_path = info_of(stats) != NULL && info_of(stats)->type == TYPE_PATH;
    const struct device_stats *head = is_path ? next_sum(devices, stats) : NULL;
    return is_head(head) ? head : NULL;
}

void device_stats_add_times(struct all_device_stats *devices, struct device_stats *stats,
                            enum op op, const struct histogram *times)
{
    /* A head's own bios lack the flushes and all that were merged, so its paths' requests stand in.
     */
    const bool of_path = info_of(stats) != NULL && info_of(stats)->type == TYPE_PATH;
    for (; stats != NULL && (of_path || !is_head(stats)); stats = next_sum(devices, stats)) {
        if (stats->times == NULL)
            stats->times = memory_new(OP_KINDS, sizeof *stats->times);
        histogram_merge(&stats->times[op], times);
    }
}

void device_stats_add_pattern(struct all_device_stats *devices, struct device_stats *stats,
                              const struct pattern *now, const struct pattern *before)
{
    for (; stats != NULL; stats = next_sum(devices, stats)) {
        stats->bios += (double)(now->bios - before->bios);
        stats->sequential_bios += (double)(now->sequential_bios - before->sequential_bios);
        stats->bytes += (double)(now->bytes - before->bytes);
        stats->metadata_bytes += (double)(now->metadata_bytes - before->metadata_bytes);
    }
}

/* The kernel's blk_status_t, as far as its numbers have stayed the same. Before Linux 5.16 a
 * request gave the low byte of a negative errno instead. */
static const char *name_of_status(uint32_t status)
{
    static const struct {
        uint32_t number;
        const char *name;
    } errors[] = {{EOPNOTSUPP, "EOPNOTSUPP (not supported)"},
                  {ETIMEDOUT, "ETIMEDOUT (time-out)"},
                  {ENOSPC, "ENOSPC (no space)"},
                  {ENOLINK, "ENOLINK (transport error)"},
                  {EREMOTEIO, "EREMOTEIO (target error)"},
                  {EBADE, "EBADE (reservation conflict)"},
                  {ENODATA, "ENODATA (medium error)"},
                  {EILSEQ, "EILSEQ (protection error)"},
                  {ENOMEM, "ENOMEM (no resources)"},
                  {EIO, "EIO (I/O error)"}};
    for (uint32_t i = 0; i < COUNT_OF(errors); i++)
        if (status == i + 1 || status == 256 - errors[i].number)
            return errors[i].name;
    return "other";
}

void device_stats_add_failures(struct all_device_stats *devices, struct device_stats *stats,
                               uint32_t status, double count)
{
    /* A head fails only what no path could carry, and counts that itself. */
    const bool of_path = info_of(stats) != NULL && info_of(stats)->type == TYPE_PATH;
    for (; stats != NULL && count > 0; stats = of_path ? NULL : next_sum(devices, stats)) {
        stats->failures += count;
        if (count > stats->commonest_failures)
            stats->commonest_status = status;
        stats->commonest_failures = max_known(stats->commonest_failures, count);
    }
}

static double share_pct(double part, double all)
{
    const double share = ratio(part, all);
    return share > 1 ? 100 : 100 * share; /* the two are not counted at one instant */
}

void device_stats_note_in_flight(struct all_device_stats *devices, struct device_stats *stats,
                                 double age_ms)
{
    for (; stats != NULL; stats = next_sum(devices, stats))
        stats->oldest_ms = max_known(stats->oldest_ms, age_ms);
}

static void fill_times(const struct device_stats *stats, struct disk_row *row, struct frame *frame)
{
    /* A request that began before tracing did has no known age. */
    row->oldest_ms = row->state == STATE_STALLED ? stats->oldest_ms : or_zero(stats->oldest_ms);
    row->errors = stats->failures;
    row->error_name = stats->failures > 0 ? name_of_status(stats->commonest_status) : NULL;
    if (stats->times == NULL)
        return;
    struct histogram all = {0};
    for (enum op op = 0; op < OP_KINDS; op++)
        if (stats->times[op].count > 0) {
            histogram_merge(&all, &stats->times[op]);
            frame_add_latencies(frame, row->device, op, &stats->times[op]);
        }
    row->p50_ms = histogram_percentile_ns(&all, 50) / 1e6;
    row->p99_ms = histogram_percentile_ns(&all, 99) / 1e6;
    row->max_ms = histogram_percentile_ns(&all, 100) / 1e6;
    row->read_p99_ms = histogram_percentile_ns(&stats->times[OP_READ], 99) / 1e6;
    row->write_p99_ms = histogram_percentile_ns(&stats->times[OP_WRITE], 99) / 1e6;
    row->flush_p99_ms = histogram_percentile_ns(&stats->times[OP_FLUSH], 99) / 1e6;
}

static void fill_flows(const struct device_stats *stats, struct coverage coverage,
                       struct disk_row *row)
{
    const double per_kib_s = ratio(1.0 / 1024, row->interval_s);
    row->throttled_ms = coverage.pauses ? stats->throttled_ms : UNKNOWN;
    row->sequential_pct = share_pct(stats->sequential_bios, stats->bios);
    row->metadata_pct = share_pct(stats->metadata_bytes, stats->bytes);
    if (!stats->has_filesystem)
        return;
    row->asked_kib_s = coverage.asked ? stats->asked_bytes * per_kib_s : UNKNOWN;
    row->fetched_kib_s = coverage.fetched ? stats->fetched_bytes * per_kib_s : UNKNOWN;
    row->faulted_kib_s = coverage.fetched ? stats->faulted_bytes * per_kib_s : UNKNOWN;
    row->faults_s = coverage.fetched ? ratio(stats->faults, row->interval_s) : UNKNOWN;
    row->hit_pct = hit_pct_of(row->fetched_kib_s, row->asked_kib_s);
}

static void add_up_flows(struct all_device_stats *devices)
{
    struct device_stats *total = &devices->total;
    total->has_filesystem = true;
    for (size_t i = 0; i < devices->by_name.count; i++) {
        const struct device_stats *stats = name_map_at(&devices->by_name, i);
        total->throttled_ms += stats->throttled_ms;
        total->asked_bytes += stats->asked_bytes;
        total->fetched_bytes += stats->fetched_bytes;
        total->faulted_bytes += stats->faulted_bytes;
        total->faults += stats->faults;
    }
}

static bool takes_only_bios(const struct disk_row *row)
{
    return row->type == TYPE_DM || row->type == TYPE_MD || row->type == TYPE_OTHER ||
           row->type == TYPE_RAM;
}

static bool is_timed(const struct frame *frame, const struct disk_row *row,
                     struct coverage coverage)
{
    const struct disk_row *disk =
        row->type == TYPE_PART ? frame_find(frame, text_or(row->parents, "")) : NULL;
    if (disk != NULL && takes_only_bios(disk))
        return coverage.bios_of_partitions;
    return takes_only_bios(row) ? coverage.bios : coverage.requests;
}

void device_stats_fill(struct all_device_stats *devices, struct coverage coverage,
                       struct frame *frame)
{
    add_up_flows(devices);
    for (size_t i = 0; i < disk_count(frame); i++) {
        struct disk_row *row = disk_at(frame, i);
        const struct device_stats *stats = row->type == TYPE_TOTAL
                                               ? &devices->total
                                               : name_map_find(&devices->by_name, row->device);
        if (stats == NULL)
            continue;
        if (is_timed(frame, row, coverage))
            fill_times(stats, row, frame);
        if (coverage.whole_interval)
            fill_flows(stats, coverage, row);
        row_round(row);
    }
}

void device_stats_free(struct all_device_stats *devices)
{
    name_map_clear(&devices->by_name);
    name_map_clear(&devices->by_number);
    release_stats(&devices->total);
    foreign_mounts_free(&devices->foreign);
}
