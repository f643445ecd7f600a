#include "model/derive.h"

#include <stdlib.h>

#include "model/delta.h"

#define STALL_NS NS_PER_S
/* Two jiffies at the slowest tick. */
#define BUSY_SLACK_MS 20.0

/* What is remembered of a device, and what this sample says about it. */
struct track {
    struct counters counters;
    struct call_counters calls;
    uint32_t major, minor, incarnation;
    uint64_t sample;
    double queue_before;
    int64_t stuck_since_ns;

    const struct reading *reading;
    enum state state;
    struct delta delta;
    struct call_delta call_delta; /* zeros for a block device */
    double queue, partitions_queue;
    bool counted_by_paths, used_by_paths;
};

static enum device_type type_of(const struct track *track)
{
    return track->reading->info->type;
}

static void advance_calls(struct track *track, const struct call_counters *now)
{
    const struct call_delta grown = delta_of_calls(&track->calls, now, &track->delta);
    /* Then the connection's requests are another mount's, for all that is known. */
    const bool answers_others =
        grown.replies > 0 && delta_completions(&track->delta) + grown.other == 0;
    if (!now->knows_in_flight || (answers_others && track->queue > 0))
        track->queue = UNKNOWN;
    track->call_delta = grown;
    track->calls = *now;
}

static void advance(struct track *track, const struct reading *now, bool added)
{
    const uint32_t incarnation = now->info != NULL ? now->info->incarnation : track->incarnation;
    const bool replaced = track->major != now->major || track->minor != now->minor ||
                          incarnation > track->incarnation ||
                          counters_restarted(&track->counters, &now->counters);
    track->reading = now;
    track->state = replaced ? STATE_RESET : STATE_OK;
    if (added)
        track->state = STATE_NEW;
    track->queue_before = track->state == STATE_OK ? track->queue : 0;
    track->queue = now->counters.counted >= COUNTED_TIMES ? now->counters.in_flight : UNKNOWN;
    track->partitions_queue = 0;
    track->counted_by_paths = track->used_by_paths = false;
    if (now->info != NULL) {
        const bool has_rates = track->state == STATE_OK && !now->info->uncounted;
        track->delta = has_rates ? delta_of_device(now->info, &track->counters, &now->counters)
                                 : delta_unknown();
        track->queue = now->info->uncounted ? UNKNOWN : track->queue;
    }
    if (now->calls != NULL)
        advance_calls(track, now->calls);
    track->counters = now->counters;
    track->major = now->major;
    track->minor = now->minor;
    track->incarnation = incarnation;
}

static void take_readings(struct deriver *deriver, const struct snapshot *snapshot)
{
    deriver->sample++;
    deriver->count = 0;
    deriver->present =
        memory_grow(deriver->present, &deriver->capacity, snapshot->count, sizeof(void *));
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct reading *reading = &snapshot->readings[i];
        bool added = false;
        struct track *track = name_map_obtain(&deriver->tracks, reading->name, &added);
        if (track->sample == deriver->sample)
            continue; /* hot-plug in the middle of a read can repeat a line */
        track->sample = deriver->sample;
        advance(track, reading, added);
        if (reading->info != NULL)
            deriver->present[deriver->count++] = track;
    }
    name_map_sweep(&deriver->tracks);
}

static struct track *described(const struct deriver *deriver, const char *name)
{
    struct track *track = name != NULL ? name_map_find(&deriver->tracks, name) : NULL;
    return track != NULL && track->reading->info != NULL ? track : NULL;
}

static struct track *head_of(const struct deriver *deriver, const struct track *path)
{
    char head[DEVICE_NAME_MAX];
    return device_head_of_path(path->reading->name, head) ? described(deriver, head) : NULL;
}

/* Before Linux 5.5 a request that was merged across two partitions left one of them in flight for
 * ever. Their disk's row is right there, and a partition cannot exceed it. */
static void bound_by_disk(struct track *partition, const struct track *disk)
{
    if (partition->queue > disk->queue)
        partition->queue = disk->queue;
    if (partition->delta.busy_ms > disk->delta.busy_ms + BUSY_SLACK_MS) {
        partition->delta.busy_ms = disk->delta.busy_ms;
        partition->delta.queue_ms = UNKNOWN;
    }
}

/* From Linux 6.10 until 7.2 a disk's row misses its partitions' queue and busy time. */
static void reconcile_partition(const struct deriver *deriver, struct track *partition)
{
    struct track *disk = described(deriver, partition->reading->info->parents);
    if (disk == NULL || !known(disk->queue))
        return;
    if (disk->counters.counted < COUNTED_FLUSHES) {
        bound_by_disk(partition, disk);
        return;
    }
    disk->partitions_queue += or_zero(partition->queue);
    disk->queue = max_known(disk->queue, disk->partitions_queue);
    if (disk->state == STATE_OK)
        disk->delta.busy_ms = max_known(disk->delta.busy_ms, partition->delta.busy_ms);
}

/* On older kernels only a namespace's paths count, and its head would claim to be idle. Flushes
 * are the paths' on every kernel. */
static void lift_path(const struct deriver *deriver, const struct track *path)
{
    struct track *head = head_of(deriver, path);
    if (head == NULL)
        return;
    head->used_by_paths |= !counters_all_zero(&path->counters);
    if (head->state != STATE_OK)
        return;
    if (!counters_all_zero(&head->counters)) {
        if (head->counters.op[OP_FLUSH].requests == 0)
            op_delta_add(&head->delta.op[OP_FLUSH], &path->delta.op[OP_FLUSH]);
        return;
    }
    if (!head->counted_by_paths) {
        head->counted_by_paths = true;
        head->delta = delta_unknown();
        head->queue = UNKNOWN;
    }
    delta_add(&head->delta, &path->delta);
    head->queue = add_known(head->queue, path->queue);
}

/* With nothing in flight at either end, requests keep a device busy for their own times and a few
 * jiffies each. Linux 4.19 to 5.x can add the whole idle time before one. */
static bool is_busy_beyond_requests(const struct track *track, double interval_s)
{
    double most_ms = BUSY_SLACK_MS;
    for (size_t i = 0; i < OP_KINDS; i++) {
        const struct op_delta *op = &track->delta.op[i];
        if (op->requests > 0)
            most_ms += op->ms + op->requests * BUSY_SLACK_MS;
    }
    const bool all_counted = track->queue == 0 && track->queue_before == 0;
    return all_counted && track->delta.busy_ms > most_ms + interval_s * 1000 / 4;
}

static void judge(struct track *track, int64_t now_ns, double interval_s)
{
    const double completions = delta_completions(&track->delta) + or_zero(track->call_delta.other);
    const bool stuck = track->queue > 0 && track->queue_before > 0 && completions == 0;
    if (!stuck)
        track->stuck_since_ns = now_ns;
    if (track->state != STATE_OK)
        return;
    /* Queue time grows only when a request completes, so its 0 would be false. */
    if (completions == 0 && track->queue > 0)
        track->delta.queue_ms = UNKNOWN;
    const double busy_share = (track->delta.busy_ms - BUSY_SLACK_MS) / (interval_s * 1000);
    const bool idle = completions == 0 && track->queue == 0 && track->queue_before == 0;
    if (now_ns - track->stuck_since_ns >= STALL_NS)
        track->state = STATE_STALLED;
    else if (busy_share > (idle ? 0.5 : 1.5))
        track->state = STATE_SUSPECT;
    if (track->state == STATE_OK && completions > 0 && is_busy_beyond_requests(track, interval_s)) {
        track->state = STATE_SUSPECT;
        track->delta.busy_ms = track->delta.queue_ms = UNKNOWN;
    }
    /* Older kernels advance busy time only when a request starts or ends. */
    if (stuck && known(track->delta.busy_ms))
        track->delta.busy_ms = interval_s * 1000;
}

static void fill_calls(const struct call_delta *grown, struct disk_row *row)
{
    row->other_calls_s = ratio(grown->other, row->interval_s);
    row->other_call_ms = ratio(grown->other_ms, grown->other);
    row->retransmits_s = ratio(grown->retransmits, row->interval_s);
    /* A reply's status is counted before the client decides whether to try again. */
    row->suspected_errors = grown->failures;
    row->errors = grown->failures == 0 ? 0 : UNKNOWN;
}

static void add_device_row(const struct track *track, struct frame *frame)
{
    const struct reading *reading = track->reading;
    const struct device_info *info = reading->info;
    const bool unused =
        counters_all_zero(&reading->counters) && !(track->queue > 0) && !track->used_by_paths;
    if (!reading->wanted && (info->empty || unused))
        return;
    struct disk_row *row = frame_add(frame, reading->name, info->type);
    row->label = info->label;
    row->id = info->id;
    row->mount = info->mount;
    row->parents = info->parents;
    row->state = track->state;
    row->queue = track->queue;
    row->read_ahead_kib = info->read_ahead_kib;
    delta_fill_row(&track->delta, row);
    if (reading->calls != NULL && known(track->delta.op[OP_READ].requests))
        fill_calls(&track->call_delta, row);
    row_round(row);
}

/* A multipath namespace counts through its head, or through its paths if it has none. A partition
 * counts only where its disk is not listed, as under Xen or in a capture that was filtered. */
static bool counts_in_total(const struct deriver *deriver, const struct track *track)
{
    const char *parents = track->reading->info->parents;
    switch (type_of(track)) {
    case TYPE_PATH:
        return head_of(deriver, track) == NULL;
    case TYPE_PART:
        return parents != NULL && device_type_by_name(parents) == TYPE_DISK &&
               name_map_find(&deriver->tracks, parents) == NULL;
    default:
        return type_of(track) == TYPE_DISK;
    }
}

static void fill_host(struct deriver *deriver, const struct snapshot *now, struct disk_row *total)
{
    struct host_figures *machine = &total->machine;
    total->host = now->host;
    *machine = now->machine;
    for (size_t i = 0; i < HOST_FIGURES; i++) {
        if (!host_columns[i].counter)
            continue;
        const double grown = *host_figure(machine, i) - *host_figure(&deriver->machine, i);
        const double rate = grown >= 0 ? ratio(grown, total->interval_s) : UNKNOWN;
        const bool overflows = host_columns[i].unit == UNIT_PERCENT && rate > 100;
        *host_figure(machine, i) = overflows ? 100 : rate;
    }
    machine->arc_hit_pct =
        100 * ratio(machine->arc_hits_s, machine->arc_hits_s + machine->arc_misses_s);
    deriver->machine = now->machine;
}

static void add_total_row(struct deriver *deriver, const struct snapshot *snapshot,
                          struct frame *frame)
{
    struct disk_row *total = frame_add(frame, "total", TYPE_TOTAL);
    struct delta sum = delta_unknown();
    bool any_stuck = false;
    for (size_t i = 0; i < deriver->count; i++) {
        const struct track *track = deriver->present[i];
        if (counts_in_total(deriver, track)) {
            delta_add(&sum, &track->delta);
            total->queue = add_known(total->queue, track->queue);
            any_stuck |= track->state == STATE_STALLED;
        }
    }
    if (any_stuck)
        sum.queue_ms = UNKNOWN;
    delta_fill_row(&sum, total);
    fill_host(deriver, snapshot, total);
    row_round(total);
}

bool derive_frame(struct deriver *deriver, const struct snapshot *snapshot, struct frame *frame)
{
    /* Whole microseconds, as in the log, so that its rates times its intervals give the counts. */
    const int64_t interval_us = snapshot->steady_ns / NS_PER_US - deriver->steady_ns / NS_PER_US;
    const bool continues = deriver->primed && interval_us > 0;
    if (!continues) {
        name_map_clear(&deriver->tracks);
        deriver->tracks = NAME_MAP_OF(struct track, NULL);
    }
    frame_reset(frame);
    frame->time = snapshot->time;
    frame->interval_s = continues ? (double)interval_us / 1e6 : UNKNOWN;

    take_readings(deriver, snapshot);
    for (size_t i = 0; i < deriver->count; i++)
        if (type_of(deriver->present[i]) == TYPE_PATH)
            lift_path(deriver, deriver->present[i]);
    for (size_t i = 0; i < deriver->count; i++)
        if (type_of(deriver->present[i]) == TYPE_PART)
            reconcile_partition(deriver, deriver->present[i]);
    for (size_t i = 0; i < deriver->count; i++) {
        judge(deriver->present[i], snapshot->steady_ns, frame->interval_s);
        add_device_row(deriver->present[i], frame);
    }
    add_total_row(deriver, snapshot, frame);

    deriver->primed = true;
    deriver->steady_ns = snapshot->steady_ns;
    return continues;
}

void deriver_clear(struct deriver *deriver)
{
    name_map_clear(&deriver->tracks);
    free(deriver->present);
    *deriver = (struct deriver){0};
}
