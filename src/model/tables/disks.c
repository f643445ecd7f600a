#include "model/tables/disks.h"
#include "util/text.h"

const char *const state_words[] = {"ok", "new", "reset", "stalled", "suspect", "since_boot", NULL};

struct disk_row *frame_add(struct frame *frame, const char *device, enum device_type type)
{
    struct disk_row *row = frame_add_row(frame, &disk_schema);
    row->device = device;
    row->type = type;
    return row;
}

struct disk_row *frame_total(const struct frame *frame)
{
    struct disk_row *last = disk_count(frame) > 0 ? disk_at(frame, disk_count(frame) - 1) : NULL;
    return last != NULL && last->type == TYPE_TOTAL ? last : NULL;
}

bool frame_is_traced(const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    return total != NULL && (known(total->oldest_ms) || known(total->throttled_ms));
}

bool frame_traces_users(const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    return total != NULL && (known(total->throttled_ms) || known(total->metadata_pct));
}

void row_round(struct disk_row *row)
{
    double *figures = (void *)((char *)row + ROW_FIGURES_AT);
    const size_t count = row->type == TYPE_TOTAL ? ROW_FIGURES : ROW_FIGURES - HOST_FIGURES;
    for (size_t i = 0; i < count; i++)
        if (figures[i] > 0)
            figures[i] = round_thousandths(figures[i]);
}

bool row_is_active(const struct disk_row *row)
{
    return row->ops_s > 0 || row->op[OP_FLUSH].per_s > 0 || row->queue > 0 ||
           row->busy_pct >= 0.1 || row->other_calls_s > 0;
}

bool row_is_unwell(const struct disk_row *row)
{
    return row->health != NULL && !text_equal(row->health, "ok");
}

bool row_hides_failures(const struct disk_row *row)
{
    return row->type != TYPE_TOTAL && row->parents == NULL && !known(row->errors) &&
           (row->ops_s > 0 || row_is_uncounted(row));
}

bool row_is_uncounted(const struct disk_row *row)
{
    return row->type != TYPE_TOTAL && row->type != TYPE_NFS && row->state == STATE_OK &&
           !known(row->ops_s) && !known(row->queue);
}

double row_throttle_kib(const struct disk_row *total)
{
    return (total->machine.dirty_background_kib + total->machine.dirty_limit_kib) / 2;
}

static struct value fetch_factor(const struct column *column, const void *any)
{
    (void)column;
    const struct disk_row *row = any;
    return value_of_number(ratio(row->fetched_kib_s, row->asked_kib_s));
}

/* The machine's speed of writing says how long the dirty data will take only while that very data
 * is being written: well past the point where writeback starts on every disk, or with most of it
 * under way. Otherwise the speed may be another disk's trickle. */
static struct value drain_s(const struct column *column, const void *any)
{
    (void)column;
    const struct disk_row *row = any;
    const struct host_figures *m = &row->machine;
    const double unwritten_kib = m->dirty_kib + m->writeback_kib;
    const bool draining =
        unwritten_kib > 1.1 * m->dirty_background_kib || m->writeback_kib >= m->dirty_kib;
    return value_of_number(draining ? ratio(unwritten_kib, m->written_kib_s) : UNKNOWN);
}

static struct value programs_kib(const struct column *column, const void *any)
{
    (void)column;
    const struct host_figures *m = &((const struct disk_row *)any)->machine;
    const double rest = m->memory_kib - m->free_kib - m->cached_kib - m->tmpfs_kib;
    return value_of_number(known(rest) ? max_known(0, rest - or_zero(m->arc_kib)) : UNKNOWN);
}

#define TEXT(field, ...) COLUMN_FIELD(struct disk_row, field, STORE_POINTER, UNIT_TEXT, __VA_ARGS__)
#define WORD(field, ...) COLUMN_FIELD(struct disk_row, field, STORE_WORD, UNIT_TEXT, __VA_ARGS__)
#define FIGURE(field, ...) COLUMN_FIELD(struct disk_row, field, STORE_NUMBER, __VA_ARGS__)
#define NESTED(name, field, its_unit, its_title, its_priority, its_help) \
    .key = #name, .title = (its_title), .help = (its_help), .unit = (its_unit), .width = 6, \
    .priority = (its_priority), .offset = offsetof(struct disk_row, field)
#define HOST_LEVEL(name, ...) {HOST_COLUMN(name, __VA_ARGS__, .counter = false)},
#define HOST_COUNTER(name, ...) {HOST_COLUMN(name, __VA_ARGS__, .counter = true)},
#define HOST_COLUMN(name, unit, title, help, ...) \
    NESTED(name, machine.name, unit, title, 5, "On total: " help), .needs = NEED_MEMORY, __VA_ARGS__
#define TRACED(field, unit, title, priority, help) \
    FIGURE(field, unit, title, 6, priority, help), .needs = NEED_TRACE

#define TIME_OF(kind, name) \
    .weight_offset = offsetof(struct disk_row, op[kind].per_s), \
    .metric = {"device_" name "_seconds_total", SUM_OF_MEAN, \
               "The times of each " name ", added up."}

#define ASKED(field, unit, title, priority, need, help) \
    FIGURE(field, unit, title, 6, priority, help), .needs = (need), .logged = true

// clang-format off
static const struct column columns[] = {
    {COLUMN_FIELD(struct disk_row, time, STORE_TIME, UNIT_TIME, "Time", 8, 5, "End of the interval")},
    {FIGURE(interval_s, UNIT_SECONDS, "dT", 6, 5, "Measured length of the interval")},
    {TEXT(device, "Name", 5, 0, "Kernel name")},
    {TEXT(label, "Label", 6, 4, "Mapper name, mount point or model"), .needs = NEED_LABELS},
    {TEXT(id, "Id", 8, 8, "WWN, serial or UUID: survives a reboot"), .needs = NEED_LABELS},
    {WORD(type, "Type", 5, 8, "disk, part, path, md, dm, loop, ram, other, nfs or total"), .words = device_type_words},
    {TEXT(parents, "On", 6, 8, "The devices it sits on")},
    {WORD(state, "State", 7, 0, "ok, new, reset, stalled, suspect or since_boot"), .words = state_words},
    {FIGURE(queue, UNIT_COUNT, "L(q)", 4, 1, "Requests in flight now"), .metric = {"device_queue_requests", GAUGE, "Requests in flight."}},
    {FIGURE(avg_queue, UNIT_MEAN, "avgq", 6, 7, "Mean requests in flight")},
    {FIGURE(busy_pct, UNIT_PERCENT, "%busy", 6, 0, "Share of time not idle; 100 need not be saturated"), .metric = {"device_busy_seconds_total", SUM_OF_RATE, "Time with requests in flight."}},
    {FIGURE(ops_s, UNIT_RATE, "ops/s", 6, 3, "Reads, writes and discards")},
    {FIGURE(kib_s, UNIT_KIB_S, "kB/s", 6, 8, "Read and written")},
    {FIGURE(op_ms, UNIT_MS, "ms/op", 6, 8, "Mean time of a request")},
    {NESTED(reads_s, op[OP_READ].per_s, UNIT_RATE, "r/s", 2, "Reads"), .metric = {"device_reads_total", SUM_OF_RATE, "Reads completed."}},
    {NESTED(read_kib_s, op[OP_READ].kib_s, UNIT_KIB_S, "kBps", 1, "Data read"), .metric = {"device_read_bytes_total", SUM_OF_RATE, "Bytes read."}},
    {NESTED(read_ms, op[OP_READ].ms, UNIT_MS, "ms/r", 1, "Mean time of a read"), TIME_OF(OP_READ, "read")},
    {NESTED(read_size_kib, op[OP_READ].size_kib, UNIT_REQUEST_KIB, "kB/r", 6, "Mean size of a read")},
    {NESTED(read_merges_s, op[OP_READ].merges_s, UNIT_RATE, "rmrg/s", 9, "Reads merged into others")},
    {NESTED(writes_s, op[OP_WRITE].per_s, UNIT_RATE, "w/s", 2, "Writes"), .metric = {"device_writes_total", SUM_OF_RATE, "Writes completed."}},
    {NESTED(write_kib_s, op[OP_WRITE].kib_s, UNIT_KIB_S, "kBps", 1, "Data written"), .metric = {"device_written_bytes_total", SUM_OF_RATE, "Bytes written."}},
    {NESTED(write_ms, op[OP_WRITE].ms, UNIT_MS, "ms/w", 1, "Mean time of a write"), TIME_OF(OP_WRITE, "write")},
    {NESTED(write_size_kib, op[OP_WRITE].size_kib, UNIT_REQUEST_KIB, "kB/w", 6, "Mean size of a write")},
    {NESTED(write_merges_s, op[OP_WRITE].merges_s, UNIT_RATE, "wmrg/s", 9, "Writes merged into others")},
    {NESTED(discards_s, op[OP_DISCARD].per_s, UNIT_RATE, "d/s", 8, "Discards")},
    {NESTED(discard_kib_s, op[OP_DISCARD].kib_s, UNIT_KIB_S, "kBps", 8, "Data discarded")},
    {NESTED(discard_ms, op[OP_DISCARD].ms, UNIT_MS, "ms/d", 8, "Mean time of a discard")},
    {NESTED(discard_size_kib, op[OP_DISCARD].size_kib, UNIT_REQUEST_KIB, "kB/d", 9, "Mean size of a discard")},
    {NESTED(flushes_s, op[OP_FLUSH].per_s, UNIT_RATE, "o/s", 7, "Flushes"), .metric = {"device_flushes_total", SUM_OF_RATE, "Flushes completed."}},
    {NESTED(flush_ms, op[OP_FLUSH].ms, UNIT_MS, "ms/o", 7, "Mean time of a flush"), TIME_OF(OP_FLUSH, "flush")},
    {FIGURE(read_ahead_kib, UNIT_KIB, "ahead", 6, 9, "The device's read-ahead setting"), .needs = NEED_READ_AHEAD, .metric = {"device_read_ahead_bytes", GAUGE, "The read-ahead setting."}},
    {TEXT(host, "Host", 6, 9, "On total: the machine's name")},
    {TRACED(p50_ms, UNIT_MS, "p50", 5, "Traced: median time of a request")},
    {TRACED(p99_ms, UNIT_MS, "p99", 1, "Traced: 99th percentile")},
    {TRACED(max_ms, UNIT_MS, "max", 5, "Traced: slowest request")},
    {TRACED(read_p99_ms, UNIT_MS, "p99/r", 9, "Traced: 99th percentile of reads")},
    {TRACED(write_p99_ms, UNIT_MS, "p99/w", 9, "Traced: 99th percentile of writes")},
    {TRACED(flush_p99_ms, UNIT_MS, "p99/o", 9, "Traced: 99th percentile of flushes")},
    {TRACED(oldest_ms, UNIT_MS, "oldest", 5, "Traced: age of the oldest request in flight"), .metric = {"device_oldest_request_seconds", GAUGE, "Age of the oldest request in flight."}},
    {TRACED(throttled_ms, UNIT_MS, "held", 7, "Traced: how long its writers were paused"), .metric = {"device_throttled_seconds_total", SUM_OF_AMOUNT, "Time for which writers were paused."}},
    {TRACED(asked_kib_s, UNIT_KIB_S, "asked", 6, "Traced: read by system calls through the cache"), .metric = {"cache_asked_bytes_total", SUM_OF_RATE, "Read by system calls through the cache."}},
    {TRACED(fetched_kib_s, UNIT_KIB_S, "fetched", 6, "Traced: what the cache fetched for that"), .metric = {"cache_fetched_bytes_total", SUM_OF_RATE, "Fetched for those reads; the rest were hits."}},
    {TRACED(hit_pct, UNIT_PERCENT, "%hit", 1, "Traced: share of asked that was not fetched")},
    {TRACED(faulted_kib_s, UNIT_KIB_S, "faulted", 8, "Traced: fetched for page faults and prefetch"), .metric = {"cache_faulted_bytes_total", SUM_OF_RATE, "Fetched for page faults and prefetch."}},
    {TRACED(sequential_pct, UNIT_PERCENT, "%seq", 8, "Traced: reads and writes that begin where another ended"), .logged = true},
    {TRACED(metadata_pct, UNIT_PERCENT, "%meta", 8, "Traced: share of the bytes that are metadata or journal"), .logged = true},
    {TEXT(mount, "Mount", 6, 8, "Where its filesystem is mounted"), .needs = NEED_LABELS, .logged = true},
    {ASKED(space_used_pct, UNIT_PERCENT, "%used", 5, NEED_SPACE, "Space in use, of its filesystem or thin pool"), .metric = {"device_space_used_ratio", GAUGE, "Space in use, of its filesystem or thin pool."}},
    {ASKED(space_free_kib, UNIT_KIB, "free", 8, NEED_SPACE, "Space that an ordinary user can still fill"), .metric = {"device_space_free_bytes", GAUGE, "Space that an ordinary user can still fill."}},
    {ASKED(inodes_used_pct, UNIT_PERCENT, "%inode", 9, NEED_SPACE, "Inodes in use"), .metric = {"device_inodes_used_ratio", GAUGE, "Inodes in use."}},
    {ASKED(pool_metadata_pct, UNIT_PERCENT, "%pmeta", 9, NEED_SPACE, "A thin pool's metadata space in use"), .metric = {"device_pool_metadata_used_ratio", GAUGE, "A thin pool's metadata space in use."}},
    {ASKED(errors, UNIT_COUNT, "errors", 1, NEED_FAULTS, "Requests that failed in the interval"), .metric = {"device_errors_total", SUM_OF_AMOUNT, "Requests that are known to have failed."}},
    {TEXT(error_name, "Error", 6, 8, "Traced: the commonest of those errors"), .needs = NEED_TRACE, .logged = true},
    {TEXT(health, "Health", 6, 0, "ok, or words for what is wrong"), .needs = NEED_HEALTH, .logged = true},
    {TEXT(health_detail, "What is wrong", 12, 9, "The same in sentences"), .needs = NEED_HEALTH, .logged = true},
    {ASKED(rebuild_pct, UNIT_PERCENT, "%rebld", 2, NEED_FAULTS, "Progress of an array's rebuild or check"), .metric = {"device_rebuild_ratio", GAUGE, "Progress of an array's rebuild or check."}},
    {ASKED(temperature_c, UNIT_CELSIUS, "temp", 9, NEED_DRIVES, "The drive's temperature"), .metric = {"device_temperature_celsius", GAUGE, "The drive's temperature."}},
    {ASKED(wear_pct, UNIT_PERCENT, "%wear", 9, NEED_DRIVES, "NVMe: how much of its rated endurance is used"), .metric = {"device_wear_ratio", GAUGE, "How much of its rated endurance is used."}},
    {ASKED(block_cache_hit_pct, UNIT_PERCENT, "%hit", 1, NEED_BLOCK_CACHES, "Share of reads that its block cache served")},
    {ASKED(block_cache_hits, UNIT_COUNT, "hits", 2, NEED_BLOCK_CACHES, "Reads in the interval that its block cache served"), .metric = {"block_cache_hits_total", SUM_OF_AMOUNT, "Reads that the block cache served."}},
    {ASKED(block_cache_misses, UNIT_COUNT, "misses", 2, NEED_BLOCK_CACHES, "Those that it did not"), .metric = {"block_cache_misses_total", SUM_OF_AMOUNT, "Reads that went past the block cache."}},
    {ASKED(block_cache_dirty_kib, UNIT_KIB, "dirty", 1, NEED_BLOCK_CACHES, "Data that only its block cache holds"), .metric = {"block_cache_dirty_bytes", GAUGE, "Data that only the block cache holds."}},
    {ASKED(other_calls_s, UNIT_RATE, "call/s", 6, NEED_NFS, "NFS: calls that move no data, such as look-ups"), .metric = {"device_other_calls_total", SUM_OF_RATE, "NFS calls that move no data."}},
    {ASKED(other_call_ms, UNIT_MS, "ms/c", 6, NEED_NFS, "NFS: their mean time")},
    {ASKED(retransmits_s, UNIT_RATE, "retr/s", 5, NEED_NFS, "NFS: calls that were sent again"), .metric = {"device_retransmits_total", SUM_OF_RATE, "NFS calls that were sent again."}},
    {TRACED(faults_s, UNIT_RATE, "fault/s", 9, "Traced: page faults that began to fetch at a new place in a file")},
    {FIGURE(swap_kib, UNIT_KIB, "swap", 6, 9, "The size of the swap areas on it"), .needs = NEED_MEMORY},
    {TEXT(stale, "Stale", 5, 1, "The sources that are late, so that their figures are old"), .logged = true},
    {FIGURE(refusals_s, UNIT_RATE, "refused", 7, 9, "On total: calls that failed for want of space"), .hidden = true},
    {TEXT(deleted_files, "Deleted", 12, 9, "On a full filesystem: the deleted files that hold space"), .hidden = true},
    {TEXT(unseen, "Unseen", 6, 9, "What a privilege would show"), .hidden = true},
    {TEXT(top, "Top", 12, 9, "With --top: the busiest processes"), .needs = NEED_TOP, .unrecorded = true},
    {TEXT(note, "Note", 12, 9, "On total: marks, probes and losses"), .unrecorded = true},
    EACH_HOST_FIGURE(HOST_LEVEL, HOST_COUNTER)
    {TEXT(filesystem, "FS", 5, 9, "The type of its filesystem"), .needs = NEED_FAULTS, .logged = true},
    {TEXT(filesystem_id, "FS id", 8, 9, "btrfs: the UUID that its devices share"), .needs = NEED_FAULTS, .logged = true},
    {ASKED(suspected_errors, UNIT_COUNT, "err?", 9, NEED_FAULTS, "Error replies that may have been retried, mended or harmless"), .metric = {"device_suspected_errors_total", SUM_OF_AMOUNT, "Error replies that may have been retried, mended or harmless."}},
    {COLUMN_DERIVED(programs_kib, UNIT_KIB, "programs", 6, 5, "On total: used by programs and the kernel"), .needs = NEED_MEMORY},
    {COLUMN_DERIVED(drain_s, UNIT_SECONDS, "drain_s", 6, 5, "On total: time to write what is dirty, while that is being written"), .needs = NEED_MEMORY},
    {COLUMN_DERIVED(fetch_factor, UNIT_MEAN, "xfetch", 6, 1, "Traced: bytes fetched per byte asked for"), .needs = NEED_TRACE},
};
// clang-format on

const struct column host_columns[HOST_FIGURES] = {EACH_HOST_FIGURE(HOST_LEVEL, HOST_COUNTER)};
const struct schema disk_schema = {COLUMNS_OF(columns), .name = "disks",
                                   .row_size = sizeof(struct disk_row),
                                   .key_offset = offsetof(struct disk_row, device)};
