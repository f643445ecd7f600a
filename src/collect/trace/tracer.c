/* Reads the maps once per sample. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/trace/device_stats.h"
#include "collect/trace/file_stats.h"
#include "collect/trace/map_delta.h"
#include "collect/trace/programs.h"
#include "collect/trace/read_samples.h"
#include "collect/trace/request_stats.h"
#include "collect/trace/shared.h"
#include "collect/trace/trace.h"
#include "collect/trace/user_stats.h"
#include "model/tables/active_files.h"
#include "model/tables/events.h"
#include "model/tables/latencies.h"
#include "model/tables/procs.h"
#include "model/tables/requests.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* A bio this old on a device whose queue was empty has ended unseen. */
#define STALE_NS NS_PER_S
/* Requests that ended unseen are worth a note from this share, which could move the p99. */
#define UNSEEN_SHARE 0.01
/* A bio that was handed on is kept so long, in case its end is seen after all. */
#define HANDED_ON_NS (30 * NS_PER_S)

struct tracer {
    struct programs programs;
    struct map_delta in_flight, queues, histograms, failures, flows, patterns;
    struct flight_slot *slots; /* mapped; NULL if no request is timed */
    struct user_stats users;
    struct ledger ledger;
    struct file_stats files;
    struct read_samples reads;
    struct all_device_stats devices;
    struct own_trace own;
    size_t cpus;
    double jiffy_ms;
    uint64_t lost_before[LOSSES], skipped_before;
    uint64_t stale, own_stale; /* bios that ended unseen */
    uint64_t timed;            /* requests in this sample */
    bool primed;
    struct frame *frame; /* in hand */
    int64_t sampled_ns;
};

static bool map_slots(struct tracer *tracer, struct error *error)
{
    const int fd = programs_map(&tracer->programs, "flight_slots");
    void *slots = fd < 0 ? NULL
                         : mmap(NULL, FLIGHT_SLOTS * sizeof *tracer->slots, PROT_READ | PROT_WRITE,
                                MAP_SHARED, fd, 0);
    if (slots == MAP_FAILED)
        return fail_errno(error, errno, "cannot trace: the table of requests cannot be mapped");
    tracer->slots = slots;
    return true;
}

static bool start(void *state, const struct collect_request *request, struct error *error)
{
    struct tracer *tracer = state;
    struct programs *programs = &tracer->programs;
    struct timespec tick; /* the coarse clock moves once a jiffy */
    const int cpus = libbpf_num_possible_cpus();
    if (cpus <= 0 || clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0)
        return fail(error, "cannot trace: the number of CPUs is unknown; is /sys mounted?");
    const struct trace_wishes wishes = {request->follows, !request->hides_command_lines,
                                        (request->needs & NEED_REFUSALS) != 0,
                                        (request->needs & NEED_TRACER) == 0};
    if (!programs_start(programs, wishes, error) ||
        !read_samples_open(&tracer->reads, programs, (size_t)cpus, error) ||
        !map_slots(tracer, error)) {
        read_samples_close(&tracer->reads);
        programs_stop(programs);
        return false;
    }
    tracer->cpus = (size_t)cpus;
    tracer->jiffy_ms = (double)tick.tv_nsec / 1e6;
    map_delta_open(&tracer->in_flight, programs_map(programs, "in_flight"), sizeof(uint64_t),
                   sizeof(struct in_flight));
    map_delta_open(&tracer->queues, programs_map(programs, "queues"), sizeof(uint32_t),
                   sizeof(struct queue));
    map_delta_open(&tracer->histograms, programs_map(programs, "histograms"),
                   sizeof(struct histogram_key), sizeof(struct traced_histogram));
    map_delta_open(&tracer->failures, programs_map(programs, "failures"),
                   sizeof(struct failure_key), sizeof(uint64_t));
    map_delta_open(&tracer->flows, programs_map(programs, "flows"), sizeof(uint32_t),
                   tracer->cpus * sizeof(struct flows));
    map_delta_open(&tracer->patterns, programs_map(programs, "patterns"), sizeof(uint32_t),
                   sizeof(struct pattern));
    const bool *running = programs->running;
    tracer->own.files = running[GROUP_USERS] ? &tracer->files.own : NULL;
    tracer->own.curve = programs_see_reads(programs) ? &tracer->reads.curve : NULL;
    tracer->own.asked_bytes = programs_see_reads(programs) ? 0 : UNKNOWN;
    tracer->own.fetched_bytes = tracer->own.faulted_bytes = running[GROUP_FETCHED] ? 0 : UNKNOWN;
    tracer->own.throttled_ms = running[GROUP_PAUSES] ? 0 : UNKNOWN;
    tracer->own.timed = running[GROUP_REQUESTS] && running[GROUP_BIOS] && running[GROUP_CAUSED];
    return true;
}

bool tracer_follow(struct tracer *tracer, pid_t pid, struct error *error)
{
    int handle = (int)syscall(SYS_pidfd_open, pid, 0);
    const struct task_notes notes = {.followed = 1};
    const bool marked = handle >= 0 && bpf_map_update_elem(programs_map(&tracer->programs, "tasks"),
                                                           &handle, &notes, BPF_ANY) == 0;
    io_close(&handle);
    return marked || fail_errno(error, errno, "cannot trace the command");
}

/* An empty queue is no proof for a flush, which it may not count, nor on a multipath head, which
 * holds bios uncounted while it has no path. */
static bool is_known_idle(const struct disk_row *row, const struct in_flight *request)
{
    if (row == NULL)
        return false;
    const bool is_head = row->type == TYPE_DISK && row->parents != NULL;
    return row->queue == 0 && request->op != TRACE_FLUSH && !is_head;
}

static bool take_in_flight(void *context, const void *key, const void *now, const void *before)
{
    (void)before;
    struct tracer *tracer = context;
    const struct in_flight *request = now;
    struct device_stats *stats = device_stats_of_number(&tracer->devices, request->device);
    const int64_t age_ns = tracer->sampled_ns - (int64_t)request->start_ns;
    if (request->handed_on)
        return age_ns < HANDED_ON_NS;
    if (stats == NULL)
        return age_ns < STALE_NS;
    if (!request->is_bio &&
        programs_find_ended(&tracer->programs, *(const uint64_t *)key, request->start_ns))
        return true;
    if (request->is_bio &&
        is_known_idle(frame_find(tracer->frame, stats->reading->name), request)) {
        tracer->stale += age_ns >= STALE_NS;
        tracer->own_stale += age_ns >= STALE_NS && request->own;
        if (age_ns >= STALE_NS)
            return false;
    } else {
        device_stats_note_in_flight(&tracer->devices, stats, (double)MAX(age_ns, 0) / 1e6);
    }
    struct device_stats *disk = device_stats_of_number(&tracer->devices, request->disk);
    if (disk != NULL)
        disk->in_flight++;
    return true;
}

/* The programs change them meanwhile, so a slot counts only if it is the same twice. */
static void take_slots(struct tracer *tracer)
{
    for (size_t i = 0; tracer->slots != NULL && i < FLIGHT_SLOTS; i++) {
        volatile struct flight_slot *slot = &tracer->slots[i];
        if (slot->address == 0)
            continue;
        const struct flight_slot seen = *slot;
        if (seen.address == 0 || seen.request.start_ns == 0 ||
            seen.request.start_ns != slot->request.start_ns)
            continue;
        if (!take_in_flight(tracer, &seen.address, &seen.request, NULL) &&
            seen.request.start_ns == slot->request.start_ns)
            slot->address = slot->request.start_ns = 0;
    }
}

static bool keep_queue(void *context, const void *key, const void *now, const void *before)
{
    (void)now, (void)before;
    const struct tracer *tracer = context;
    return device_stats_of_number(&tracer->devices, *(const uint32_t *)key) != NULL;
}

/* The requests in flight were looked for between two readings of a disk's counts. So at least those
 * were found that began before the first and had not ended by the second, and at most those that
 * began before the second and had not ended by the first. Any more or less is the counts' error. */
static bool mend_queue(void *context, const void *key, const void *second, const void *first)
{
    struct tracer *tracer = context;
    const uint32_t disk = *(const uint32_t *)key;
    const struct queue *after = second;
    const struct queue *before = first;
    const struct device_stats *stats = device_stats_of_number(&tracer->devices, disk);
    if (stats == NULL)
        return false;
    const int64_t least = before->begun - after->ended;
    const int64_t most = after->begun - before->ended;
    const int64_t excess = CLAMP(stats->in_flight, least, most) - stats->in_flight;
    /* If it cannot be mended, it starts anew. */
    return excess == 0 || programs_mend_depth(&tracer->programs, disk, excess);
}

static void note_own_device(struct own_trace *own, const struct device_stats *stats, enum op op)
{
    char head[DEVICE_NAME_MAX];
    own->has_nameless_device |= stats == NULL;
    if (stats == NULL)
        return;
    name_map_obtain(&own->devices[op], stats->reading->name, NULL);
    if (device_head_of_path(stats->reading->name, head))
        name_map_obtain(&own->devices[op], head, NULL);
}

static bool take_histogram(void *context, const void *any_key, const void *now_value,
                           const void *before_value)
{
    struct tracer *tracer = context;
    const struct histogram_key *key = any_key;
    const struct traced_histogram *now = now_value;
    const struct traced_histogram *before = before_value;
    struct device_stats *stats = device_stats_of_number(&tracer->devices, key->device);
    if (now->sum_ns == before->sum_ns)
        return stats != NULL;
    struct histogram grown = {.sum_ns = now->sum_ns - before->sum_ns};
    for (uint32_t i = 0; i < BUCKETS; i++) {
        grown.buckets[i] = (uint32_t)(now->buckets[i] - before->buckets[i]);
        if (grown.buckets[i] > 0) {
            grown.min_ns = grown.count == 0 ? bucket_floor_ns(i) : grown.min_ns;
            grown.max_ns = bucket_floor_ns(i + 1);
            grown.count += grown.buckets[i];
        }
    }
    if (key->own) {
        histogram_merge(&tracer->own.times, &grown);
        note_own_device(&tracer->own, stats, (enum op)key->op);
    } else if (stats != NULL) {
        device_stats_add_times(&tracer->devices, stats, (enum op)key->op, &grown);
        tracer->timed += grown.count;
    }
    return true;
}

static bool take_failures(void *context, const void *any_key, const void *now, const void *before)
{
    struct tracer *tracer = context;
    const struct failure_key *key = any_key;
    struct device_stats *stats = device_stats_of_number(&tracer->devices, key->device);
    device_stats_add_failures(&tracer->devices, stats, key->status,
                              (double)(*(const uint64_t *)now - *(const uint64_t *)before));
    return stats != NULL;
}

static bool take_flows(void *context, const void *key, const void *now_value,
                       const void *before_value)
{
    struct tracer *tracer = context;
    const uint32_t device = *(const uint32_t *)key;
    const struct flows *now = now_value;
    const struct flows *before = before_value;
    struct flows grown = {0};
    int32_t user = 0;
    for (size_t cpu = 0; cpu < tracer->cpus; cpu++) {
        if (memcmp(&now[cpu], &before[cpu], sizeof *now) != 0)
            user = (int32_t)now[cpu].user;

        grown.faulted_bytes += now[cpu].faulted_bytes - before[cpu].faulted_bytes;
        grown.faults += now[cpu].faults - before[cpu].faults;
        grown.paused_jiffies += now[cpu].paused_jiffies - before[cpu].paused_jiffies;
    }
    if (device == OWN_DEVICE) {

        tracer->own.faulted_bytes += (double)grown.faulted_bytes;
        tracer->own.throttled_ms += (double)grown.paused_jiffies * tracer->jiffy_ms;
        return true;
    }
    struct device_stats *stats = device_stats_of_filesystem(&tracer->devices, device, user);
    if (stats == NULL)
        return memcmp(&grown, &(struct flows){0}, sizeof grown) != 0;
    /* It may be mounted in another namespace. */
    stats->has_filesystem |= grown.faulted_bytes > 0;
    stats->faulted_bytes += (double)grown.faulted_bytes;
    stats->faults += (double)grown.faults;
    stats->throttled_ms += (double)grown.paused_jiffies * tracer->jiffy_ms;
    return true;
}

static bool take_pattern(void *context, const void *key, const void *now, const void *before)
{
    struct tracer *tracer = context;
    struct device_stats *stats = device_stats_of_number(&tracer->devices, *(const uint32_t *)key);
    device_stats_add_pattern(&tracer->devices, stats, now, before);
    return stats != NULL;
}

static void take_spill(void *context, const void *any_key, const void *amounts)
{
    struct file_stats *files = context;
    const struct spill_key *key = any_key;
    if (key->kind == SPILL_FILES)
        file_stats_take_spill(files, key, amounts);
    else
        user_stats_take_spill(files->sample, key->device, amounts);
}

/* A table that is not opened gets no rows, but its map is emptied all the same. */
static void open_wanted_tables(const struct trace_sample *sample)
{
    const uint64_t needs = sample->request->needs;
    if (!sample->whole_interval || !sample->programs->running[GROUP_USERS])
        return;
    if ((needs & table_need(&traced_process_schema)) != 0)
        frame_open_table(sample->frame, &traced_process_schema);
    if ((needs & table_need(&traced_file_schema)) != 0)
        frame_open_table(sample->frame, &traced_file_schema);
}

static bool take_users_and_files(struct tracer *tracer, const struct collect_request *request)
{
    struct trace_sample sample = {&tracer->programs, request,
                                  &tracer->devices,  tracer->frame,
                                  &tracer->ledger,   .whole_interval = tracer->primed};
    struct file_stats *files = &tracer->files;
    frame_gather_members(sample.frame, &sample.members);
    open_wanted_tables(&sample);
    bool all_read = user_stats_take(&tracer->users, &sample);
    all_read &= request_stats_take(&sample);
    all_read &= file_stats_take(files, &sample);
    all_read &= map_drain(programs_map(sample.programs, "spills"), sizeof(struct spill_key),
                          sizeof(struct amounts), take_spill, files);
    file_stats_fill(files);
    tracer->own.asked_bytes += (double)files->own_asked_bytes;
    tracer->own.fetched_bytes += (double)files->own_fetched_bytes;
    all_read &= read_samples_take(
        &tracer->reads, &sample,
        (double)(request->follows ? files->own_asked_bytes : files->asked_bytes),
        (double)(request->follows ? files->own_fetched_bytes : files->fetched_bytes));
    name_map_clear(&sample.members);
    return all_read;
}

/* A total that could not be read is 0, and has not grown. */
static uint64_t take_growth(uint64_t *before, uint64_t total)
{
    const uint64_t grown = MAX(total, *before) - *before;
    *before += grown;
    return grown;
}

static void note_loss(struct frame *frame, uint64_t count, const char *cause)
{
    char text[96];
    if (count == 0)
        return;
    text_format(text, sizeof text, "%" PRIu64 " traced event%s %s", count, count == 1 ? "" : "s",
                cause);
    frame_add_event(frame, "lost", text);
}

static void note_losses(struct tracer *tracer, bool all_read, struct frame *frame)
{
    uint64_t totals[LOSSES] = {
        [LOSS_END_UNSEEN] = tracer->stale, [LOSS_OWN_END_UNSEEN] = tracer->own_stale};
    uint64_t grown[LOSSES];
    for (uint32_t kind = 0; kind < LOSSES; kind++) {
        uint64_t count = 0;
        all_read &=
            bpf_map_lookup_elem(programs_map(&tracer->programs, "lost"), &kind, &count) == 0;
        grown[kind] = take_growth(&tracer->lost_before[kind], totals[kind] + count);
    }
    tracer->own.untimed += grown[LOSS_OWN_END_UNSEEN];
    uint64_t skipped = take_growth(&tracer->skipped_before, programs_missed(&tracer->programs));
    if ((double)grown[LOSS_END_UNSEEN] > UNSEEN_SHARE * (double)tracer->timed)
        skipped += grown[LOSS_END_UNSEEN];
    tracer->timed = 0;
    if (!all_read)
        frame_add_event(frame, "lost", "traced figures, since a map could not be read");
    note_loss(frame, grown[LOSS_NO_ROOM], "that a map had no room for");
    note_loss(frame, skipped, "that the kernel did not pass on");
}

static void fill(void *state, const struct collect_request *request, struct frame *frame)
{
    struct tracer *tracer = state;
    struct sampler *sampler = request->sampler;
    const bool *running = tracer->programs.running;
    tracer->frame = frame;
    tracer->sampled_ns = sampler->snapshot.steady_ns;
    frame_open_table(frame, &latency_schema);

    device_stats_begin(&tracer->devices, &sampler->snapshot, inventory_mounts(&sampler->inventory),
                       &sampler->root);
    bool all_read = map_delta_read(&tracer->flows, take_flows, tracer);
    all_read &= map_delta_read(&tracer->histograms, take_histogram, tracer);
    all_read &= map_delta_read(&tracer->failures, take_failures, tracer);
    all_read &= map_delta_read(&tracer->patterns, take_pattern, tracer);
    all_read &= take_users_and_files(tracer, request);
    all_read &= map_delta_read(&tracer->queues, keep_queue, tracer);
    all_read &= map_delta_read(&tracer->in_flight, take_in_flight, tracer);
    take_slots(tracer);
    all_read &= map_delta_read(&tracer->queues, mend_queue, tracer);
    const struct coverage coverage = {.requests = running[GROUP_REQUESTS],
                                      .bios = running[GROUP_BIOS],
                                      .bios_of_partitions = running[GROUP_BIOS] &&
                                                            tracer->programs.bios_name_partitions,
                                      .asked = programs_see_reads(&tracer->programs),
                                      .fetched = running[GROUP_FETCHED],
                                      .pauses = running[GROUP_PAUSES],
                                      .whole_interval = tracer->primed};
    device_stats_fill(&tracer->devices, coverage, frame);
    tracer->primed = true;
    note_losses(tracer, all_read, frame);
}

const char *tracer_shortfall(const struct tracer *tracer)
{
    return tracer->programs.shortfall;
}

const struct own_trace *tracer_own(const struct tracer *tracer)
{
    return &tracer->own;
}

static void stop(void *state)
{
    struct tracer *tracer = state;
    programs_stop(&tracer->programs);
    if (tracer->slots != NULL)
        (void)munmap(tracer->slots,
                     FLIGHT_SLOTS * sizeof *tracer->slots); /* only a wrong address fails */
    map_delta_close(&tracer->in_flight);
    map_delta_close(&tracer->queues);
    map_delta_close(&tracer->histograms);
    map_delta_close(&tracer->failures);
    map_delta_close(&tracer->flows);
    map_delta_close(&tracer->patterns);
    ledger_free(&tracer->ledger);
    user_stats_free(&tracer->users);
    file_stats_free(&tracer->files);
    read_samples_close(&tracer->reads);
    device_stats_free(&tracer->devices);
    for (size_t op = 0; op < OP_KINDS; op++)
        name_map_clear(&tracer->own.devices[op]);
}

const struct collector collector_trace = {
    .fills = &latency_schema,
    .also_fills = {&curve_schema, &request_schema, &owner_schema},
    .switched_by = NEED_TRACER | NEED_TIMED_WAITS,
    .restarted_by = NEED_TRACER,
    .state_size = sizeof(struct tracer),
    .open = start,
    .collect = fill,
    .close = stop};
