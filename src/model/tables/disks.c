/* The columns of a frame's rows. To add a derived one, write its function and add a line at the
 * end. */
#include "model/frame.h"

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
    const struct memory_levels *m = &row->memory;
    const double unwritten_kib = m->dirty_kib + m->writeback_kib;
    const bool draining =
        unwritten_kib > 1.1 * m->dirty_background_kib || m->writeback_kib >= m->dirty_kib;
    return value_of_number(draining ? ratio(unwritten_kib, row->written_kib_s) : UNKNOWN);
}

static struct value programs_kib(const struct column *column, const void *any)
{
    (void)column;
    const struct memory_levels *m = &((const struct disk_row *)any)->memory;
    const double rest = m->memory_kib - m->free_kib - m->cached_kib - m->tmpfs_kib;
    return value_of_number(known(rest) ? max_known(0, rest - or_zero(m->arc_kib)) : UNKNOWN);
}

#define TEXT(field, ...) COLUMN_FIELD(struct disk_row, field, STORE_POINTER, UNIT_TEXT, __VA_ARGS__)
#define WORD(field, ...) COLUMN_FIELD(struct disk_row, field, STORE_WORD, UNIT_TEXT, __VA_ARGS__)
#define FIGURE(field, ...) COLUMN_FIELD(struct disk_row, field, STORE_NUMBER, __VA_ARGS__)
#define NESTED(name, field, its_unit, its_title, its_priority, its_help) \
    .key = #name, .title = (its_title), .help = (its_help), .unit = (its_unit), .width = 6, \
    .priority = (its_priority), .offset = offsetof(struct disk_row, field)
#define LEVEL(name, title, help) \
    NESTED(name, memory.name, UNIT_KIB, title, 5, help), .needs = NEED_MEMORY
#define FLOW(field, unit, title, help) FIGURE(field, unit, title, 6, 5, help), .needs = NEED_MEMORY
#define TRACED(field, unit, title, priority, help) \
    FIGURE(field, unit, title, 6, priority, help), .needs = NEED_TRACE

// clang-format off
#define LOGGED_COLUMNS \
    {COLUMN_FIELD(struct disk_row, time, STORE_TIME, UNIT_TIME, "Time", 8, 5, "End of the interval")}, \
    {FIGURE(interval_s, UNIT_SECONDS, "dT", 6, 5, "Measured length of the interval")}, \
    {TEXT(device, "Name", 5, 0, "Kernel name")}, \
    {TEXT(label, "Label", 6, 4, "Mapper name, mount point or model"), .needs = NEED_LABELS}, \
    {TEXT(id, "Id", 8, 8, "WWN, serial or UUID: survives a reboot"), .needs = NEED_LABELS}, \
    {WORD(type, "Type", 5, 8, "disk, part, path, md, dm, loop, ram, other or total"), .words = device_type_words}, \
    {TEXT(parents, "On", 6, 8, "The devices it sits on")}, \
    {WORD(state, "State", 7, 0, "ok, new, reset, stalled or suspect"), .words = state_words}, \
    {FIGURE(queue, UNIT_COUNT, "L(q)", 4, 1, "Requests in flight now")}, \
    {FIGURE(avg_queue, UNIT_MEAN, "avgq", 6, 7, "Mean requests in flight")}, \
    {FIGURE(busy_pct, UNIT_PERCENT, "%busy", 6, 0, "Share of time not idle; 100 need not be saturated")}, \
    {FIGURE(ops_s, UNIT_RATE, "ops/s", 6, 3, "Reads, writes and discards")}, \
    {FIGURE(kib_s, UNIT_KIB_S, "kB/s", 6, 8, "Read and written")}, \
    {FIGURE(op_ms, UNIT_MS, "ms/op", 6, 8, "Mean time of a request")}, \
    {NESTED(reads_s, op[OP_READ].per_s, UNIT_RATE, "r/s", 2, "Reads")}, \
    {NESTED(read_kib_s, op[OP_READ].kib_s, UNIT_KIB_S, "kBps", 1, "Data read")}, \
    {NESTED(read_ms, op[OP_READ].ms, UNIT_MS, "ms/r", 1, "Mean time of a read")}, \
    {NESTED(read_size_kib, op[OP_READ].size_kib, UNIT_REQUEST_KIB, "kB/r", 6, "Mean size of a read")}, \
    {NESTED(read_merges_s, op[OP_READ].merges_s, UNIT_RATE, "rmrg/s", 9, "Reads merged into others")}, \
    {NESTED(writes_s, op[OP_WRITE].per_s, UNIT_RATE, "w/s", 2, "Writes")}, \
    {NESTED(write_kib_s, op[OP_WRITE].kib_s, UNIT_KIB_S, "kBps", 1, "Data written")}, \
    {NESTED(write_ms, op[OP_WRITE].ms, UNIT_MS, "ms/w", 1, "Mean time of a write")}, \
    {NESTED(write_size_kib, op[OP_WRITE].size_kib, UNIT_REQUEST_KIB, "kB/w", 6, "Mean size of a write")}, \
    {NESTED(write_merges_s, op[OP_WRITE].merges_s, UNIT_RATE, "wmrg/s", 9, "Writes merged into others")}, \
    {NESTED(discards_s, op[OP_DISCARD].per_s, UNIT_RATE, "d/s", 8, "Discards")}, \
    {NESTED(discard_kib_s, op[OP_DISCARD].kib_s, UNIT_KIB_S, "kBps", 8, "Data discarded")}, \
    {NESTED(discard_ms, op[OP_DISCARD].ms, UNIT_MS, "ms/d", 8, "Mean time of a discard")}, \
    {NESTED(discard_size_kib, op[OP_DISCARD].size_kib, UNIT_REQUEST_KIB, "kB/d", 9, "Mean size of a discard")}, \
    {NESTED(flushes_s, op[OP_FLUSH].per_s, UNIT_RATE, "o/s", 7, "Flushes")}, \
    {NESTED(flush_ms, op[OP_FLUSH].ms, UNIT_MS, "ms/o", 7, "Mean time of a flush")}, \
    {FIGURE(read_ahead_kib, UNIT_KIB, "ahead", 6, 9, "The device's read-ahead setting"), .needs = NEED_READ_AHEAD}, \
    {TEXT(host, "Host", 6, 9, "On total: the machine's name")}, \
    {LEVEL(cached_kib, "cached", "On total: disk-backed cache, without tmpfs")}, \
    {LEVEL(active_kib, "active", "On total: the cache's active part")}, \
    {LEVEL(dirty_kib, "dirty", "On total: waiting to be written")}, \
    {LEVEL(writeback_kib, "wrback", "On total: being written")}, \
    {LEVEL(dirty_background_kib, "start", "On total: dirty data at which writeback starts")}, \
    {LEVEL(dirty_limit_kib, "limit", "On total: the most dirty data allowed")}, \
    {FLOW(dirtied_kib_s, UNIT_KIB_S, "dirtied", "On total: cache made dirty")}, \
    {FLOW(written_kib_s, UNIT_KIB_S, "written", "On total: dirty cache written out")}, \
    {FLOW(evicted_kib_s, UNIT_KIB_S, "evicted", "On total: cache reclaimed")}, \
    {FLOW(refault_kib_s, UNIT_KIB_S, "refault", "On total: evicted cache read again")}, \
    {FLOW(swap_in_kib_s, UNIT_KIB_S, "swapin", "On total: read from swap")}, \
    {FLOW(swap_out_kib_s, UNIT_KIB_S, "swapout", "On total: written to swap")}, \
    {FLOW(pressure_some_pct, UNIT_PERCENT, "%some", "On total: time in which some task waited for I/O")}, \
    {FLOW(pressure_full_pct, UNIT_PERCENT, "%full", "On total: time in which all busy tasks waited")}, \
    {TRACED(p50_ms, UNIT_MS, "p50", 5, "Traced: median time of a request")}, \
    {TRACED(p99_ms, UNIT_MS, "p99", 1, "Traced: 99th percentile")}, \
    {TRACED(max_ms, UNIT_MS, "max", 5, "Traced: slowest request")}, \
    {TRACED(read_p99_ms, UNIT_MS, "p99/r", 9, "Traced: 99th percentile of reads")}, \
    {TRACED(write_p99_ms, UNIT_MS, "p99/w", 9, "Traced: 99th percentile of writes")}, \
    {TRACED(flush_p99_ms, UNIT_MS, "p99/o", 9, "Traced: 99th percentile of flushes")}, \
    {TRACED(oldest_ms, UNIT_MS, "oldest", 5, "Traced: age of the oldest request in flight")}, \
    {TRACED(throttled_ms, UNIT_MS, "held", 7, "Traced: how long its writers were paused")}, \
    {TRACED(asked_kib_s, UNIT_KIB_S, "asked", 6, "Traced: read by system calls through the cache")}, \
    {TRACED(fetched_kib_s, UNIT_KIB_S, "fetched", 6, "Traced: what the cache fetched for that")}, \
    {TRACED(hit_pct, UNIT_PERCENT, "%hit", 1, "Traced: share of asked that was not fetched")}, \
    {TRACED(faulted_kib_s, UNIT_KIB_S, "faulted", 8, "Traced: fetched for page faults and prefetch")}, \
    {TEXT(top, "Top", 12, 9, "With --top: the busiest processes"), .needs = NEED_TOP}, \
    {TEXT(note, "Note", 12, 9, "On total: marks, probes and losses")}

static const struct column columns[] = {
    LOGGED_COLUMNS,
    {LEVEL(memory_kib, "memory", "On total: all memory")},
    {LEVEL(free_kib, "free", "On total: free memory")},
    {LEVEL(tmpfs_kib, "tmpfs", "On total: tmpfs and shared memory")},
    {LEVEL(arc_kib, "ARC", "On total: the ZFS ARC")},
    {FLOW(arc_hit_pct, UNIT_PERCENT, "%ARChit", "On total: the ZFS ARC's hit ratio")},
    {FLOW(read_in_kib_s, UNIT_KIB_S, "readin", "On total: read from devices, direct reads included")},
    {COLUMN_DERIVED(programs_kib, UNIT_KIB, "programs", 6, 5, "On total: used by programs and the kernel"), .needs = NEED_MEMORY},
    {COLUMN_DERIVED(drain_s, UNIT_SECONDS, "drain_s", 6, 5, "On total: time to write what is dirty, while that is being written"), .needs = NEED_MEMORY},
    {COLUMN_DERIVED(fetch_factor, UNIT_MEAN, "xfetch", 6, 1, "Traced: bytes fetched per byte asked for"), .needs = NEED_TRACE},
};
// clang-format on

const struct schema disk_schema = {columns, COUNT_OF(columns)};
const size_t frame_logged_columns =
    sizeof((struct column[]){LOGGED_COLUMNS}) / sizeof(struct column);
