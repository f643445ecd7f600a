#include "collect/trace/device_stats.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#include "collect/trace/shared.h"
#include "util/text.h"

static void release_tally(void *record)
{
    free(((struct tally *)record)->times);
}

static void restart(struct tally *tally, const struct reading *reading)
{
    *tally = (struct tally){.reading = reading, .times = tally->times, .oldest_ms = UNKNOWN};
    for (size_t op = 0; tally->times != NULL && op < OP_KINDS; op++)
        if (tally->times[op].count > 0)
            memset(&tally->times[op], 0, sizeof tally->times[op]);
}

static struct phrase name_of(uint32_t number)
{
    struct phrase name = {""};
    format_fixed(name.text, number, 0);
    return name;
}

static uint32_t kernel_number(uint32_t major_part, uint32_t minor_part)
{
    return major_part << KERNEL_MINOR_BITS | minor_part;
}

static struct tally *first_device_of(const struct tallies *tallies, const struct mount *mount)
{
    char name[DEVICE_NAME_MAX];
    const char *devices = mount->devices;
    return text_next_word(&devices, ' ', name, sizeof name) ? registry_find(&tallies->by_name, name)
                                                            : NULL;
}

void tallies_begin(struct tallies *tallies, const struct snapshot *snapshot,
                   const struct mounts *mounts, const struct sysroot *root)
{
    tallies->by_name.record_size = sizeof(struct tally);
    tallies->by_name.release = release_tally;
    tallies->by_number.record_size = sizeof(void *);
    tallies->mounts = mounts;
    tallies->root = root;
    restart(&tallies->total, NULL);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct reading *reading = &snapshot->readings[i];
        struct tally *tally = registry_obtain(&tallies->by_name, reading->name, NULL);
        uint32_t number = kernel_number(reading->major, reading->minor);
        if (number == 0)
            number = (uint64_t)or_zero(sysfs_number(root, reading->name, "diskseq")) %
                     (1U << KERNEL_MINOR_BITS);
        restart(tally, reading);
        *(struct tally **)registry_obtain(&tallies->by_number, name_of(number).text, NULL) = tally;
    }
    registry_sweep(&tallies->by_name);
    registry_sweep(&tallies->by_number);
    for (size_t i = 0; i < mounts->count; i++) {
        struct tally *tally = first_device_of(tallies, &mounts->all[i]);
        if (tally != NULL)
            tally->has_filesystem = true;
    }
}

struct tally *tally_of_device(const struct tallies *tallies, uint32_t number)
{
    struct tally *const *found = registry_find(&tallies->by_number, name_of(number).text);
    return found != NULL ? *found : NULL;
}

struct tally *tally_of_filesystem(struct tallies *tallies, uint32_t number, int32_t user)
{
    if (number >> KERNEL_MINOR_BITS != 0)
        return tally_of_device(tallies, number);
    const struct mount *mount = mounts_of_number(tallies->mounts, makedev(0, number));
    if (mount == NULL && user > 0) {
        const struct mounts *foreign = foreign_mounts_of(&tallies->foreign, tallies->root, user);
        mount = foreign != NULL ? mounts_of_number(foreign, makedev(0, number)) : NULL;
    }
    return mount != NULL ? first_device_of(tallies, mount) : NULL;
}

static const struct device_info *info_of(const struct tally *tally)
{
    return tally != NULL && tally->reading != NULL ? tally->reading->info : NULL;
}

static bool is_head(const struct tally *tally)
{
    const struct device_info *info = info_of(tally);
    return info != NULL && info->type == TYPE_DISK && info->parents != NULL;
}

/* The next one that the same request counts for: a partition's disk, a path's head, then `total`.
 */
static struct tally *next_sum(struct tallies *tallies, const struct tally *tally)
{
    const struct device_info *info = info_of(tally);
    char name[DEVICE_NAME_MAX];
    if (info == NULL)
        return NULL;
    if (info->type == TYPE_PART && info->parents != NULL) {
        struct tally *disk = registry_find(&tallies->by_name, info->parents);
        return info_of(disk) != NULL && info_of(disk)->type != TYPE_PART ? disk : NULL;
    }
    if (info->type == TYPE_PATH && device_head_of_path(tally->reading->name, name)) {
        struct tally *head = registry_find(&tallies->by_name, name);
        return is_head(head) ? head : &tallies->total;
    }
    return info->type == TYPE_DISK ? &tallies->total : NULL;
}

void tally_add_times(struct tallies *tallies, struct tally *tally, enum op op,
                     const struct histogram *times)
{
    /* A head's own bios lack the flushes and all that were merged, so its paths' requests stand in.
     */
    const bool of_path = info_of(tally) != NULL && info_of(tally)->type == TYPE_PATH;
    for (; tally != NULL && (of_path || !is_head(tally)); tally = next_sum(tallies, tally)) {
        if (tally->times == NULL)
            tally->times = memory_new(OP_KINDS, sizeof *tally->times);
        histogram_merge(&tally->times[op], times);
    }
}

void tally_note_in_flight(struct tallies *tallies, struct tally *tally, double age_ms)
{
    for (; tally != NULL; tally = next_sum(tallies, tally))
        tally->oldest_ms = max_known(tally->oldest_ms, age_ms);
}

static void fill_times(const struct tally *tally, struct row *row, struct latencies *latencies)
{
    /* A request that began before tracing did has no known age. */
    row->oldest_ms = known(tally->oldest_ms)       ? tally->oldest_ms
                     : row->state == STATE_STALLED ? UNKNOWN
                                                   : 0;
    if (tally->times == NULL)
        return;
    struct histogram all = {0};
    for (enum op op = 0; op < OP_KINDS; op++)
        if (tally->times[op].count > 0) {
            histogram_merge(&all, &tally->times[op]);
            latencies_add(latencies, row->device, op, &tally->times[op]);
        }
    row->p50_ms = histogram_percentile_ns(&all, 50) / 1e6;
    row->p99_ms = histogram_percentile_ns(&all, 99) / 1e6;
    row->max_ms = histogram_percentile_ns(&all, 100) / 1e6;
    row->read_p99_ms = histogram_percentile_ns(&tally->times[OP_READ], 99) / 1e6;
    row->write_p99_ms = histogram_percentile_ns(&tally->times[OP_WRITE], 99) / 1e6;
    row->flush_p99_ms = histogram_percentile_ns(&tally->times[OP_FLUSH], 99) / 1e6;
}

static void fill_flows(const struct tally *tally, struct coverage coverage, struct row *row)
{
    const double per_kib_s = ratio(1.0 / 1024, row->interval_s);
    row->throttled_ms = coverage.pauses ? tally->throttled_ms : UNKNOWN;
    if (!tally->has_filesystem)
        return;
    row->asked_kib_s = coverage.asked ? tally->asked_bytes * per_kib_s : UNKNOWN;
    row->fetched_kib_s = coverage.fetched ? tally->fetched_bytes * per_kib_s : UNKNOWN;
    row->faulted_kib_s = coverage.fetched ? tally->faulted_bytes * per_kib_s : UNKNOWN;
    const double missed = ratio(row->fetched_kib_s, row->asked_kib_s);
    row->hit_pct = missed > 1 ? 0 : 100 * (1 - missed);
}

static void add_up_flows(struct tallies *tallies)
{
    struct tally *total = &tallies->total;
    total->has_filesystem = true;
    for (size_t i = 0; i < tallies->by_name.count; i++) {
        const struct tally *tally = registry_at(&tallies->by_name, i);
        total->throttled_ms += tally->throttled_ms;
        total->asked_bytes += tally->asked_bytes;
        total->fetched_bytes += tally->fetched_bytes;
        total->faulted_bytes += tally->faulted_bytes;
    }
}

/* A device that was made anew may be another one under the same name. */
static void forget_replaced(const struct row *row, struct latencies *latencies)
{
    struct device_latencies *earlier =
        row->state == STATE_RESET ? registry_find(&latencies->devices, row->device) : NULL;
    if (earlier != NULL)
        memset(earlier, 0, sizeof *earlier);
}

static void forget_departed(const struct tallies *tallies, struct latencies *latencies)
{
    for (size_t i = 0; i < latencies->devices.count; i++) {
        const char *name = registry_name(registry_at(&latencies->devices, i));
        if (registry_find(&tallies->by_name, name) != NULL || text_equal(name, "total"))
            registry_obtain(&latencies->devices, name, NULL);
    }
    registry_sweep(&latencies->devices);
}

void tallies_fill(struct tallies *tallies, struct coverage coverage, struct frame *frame,
                  struct latencies *latencies)
{
    add_up_flows(tallies);
    latencies->sample++;
    for (size_t i = 0; i < frame->count; i++) {
        struct row *row = &frame->rows[i];
        const struct tally *tally = row->type == TYPE_TOTAL
                                        ? &tallies->total
                                        : registry_find(&tallies->by_name, row->device);
        const bool stacked = row->type == TYPE_DM || row->type == TYPE_MD ||
                             row->type == TYPE_OTHER || row->type == TYPE_RAM;
        if (tally == NULL)
            continue;
        forget_replaced(row, latencies);
        if (stacked ? coverage.bios : coverage.requests)
            fill_times(tally, row, latencies);
        if (coverage.whole_interval)
            fill_flows(tally, coverage, row);
        row_round(row);
    }
    forget_departed(tallies, latencies);
}

void tallies_free(struct tallies *tallies)
{
    registry_clear(&tallies->by_name);
    registry_clear(&tallies->by_number);
    release_tally(&tallies->total);
    foreign_mounts_free(&tallies->foreign);
}
