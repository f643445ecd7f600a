/* The figures of the whole machine, which the row `total` holds. One line here makes the field, the
 * column, the reading of its source and its metric. The order is that of `--view cache --csv`, so a
 * new one comes last. */
#pragma once

#include "model/column.h"

#define VMSTAT(keys) .source = {"proc/vmstat", keys, PAGES}
/* The kernel counts microseconds, of which 10,000 a second are one per cent. */
#define PRESSURE(key) .source = {"proc/pressure/io", key, 1e-4}
#define MEMINFO(key) .source = {"proc/meminfo", key ":", 1}
#define ARCSTATS(key, scale) .source = {"proc/spl/kstat/zfs/arcstats", key, scale}

/* Those without a source come from hidden ones, or, if traced, from the cache's curve. */
// clang-format off
#define EACH_HOST_FIGURE(LEVEL, COUNTER) \
    LEVEL(cached_kib, UNIT_KIB, "cached", "disk-backed cache, without tmpfs", .metric = {"cache_bytes", GAUGE, "Disk-backed cache."}) \
    LEVEL(active_kib, UNIT_KIB, "active", "the cache's active part", VMSTAT("nr_active_file")) \
    LEVEL(dirty_kib, UNIT_KIB, "dirty", "waiting to be written", VMSTAT("nr_dirty"), .metric = {"cache_dirty_bytes", GAUGE, "Cache that waits to be written."}) \
    LEVEL(writeback_kib, UNIT_KIB, "wrback", "being written", VMSTAT("nr_writeback"), .metric = {"cache_writeback_bytes", GAUGE, "Cache that is being written."}) \
    LEVEL(dirty_background_kib, UNIT_KIB, "start", "dirty data at which writeback starts", VMSTAT("nr_dirty_background_threshold"), .metric = {"cache_dirty_background_bytes", GAUGE, "Dirty data at which writeback starts."}) \
    LEVEL(dirty_limit_kib, UNIT_KIB, "limit", "the most dirty data allowed", VMSTAT("nr_dirty_threshold"), .metric = {"cache_dirty_limit_bytes", GAUGE, "The most dirty data allowed."}) \
    COUNTER(dirtied_kib_s, UNIT_KIB_S, "dirtied", "cache made dirty", VMSTAT("nr_dirtied"), .metric = {"cache_dirtied_bytes_total", SUM_OF_RATE, "Cache made dirty."}) \
    COUNTER(written_kib_s, UNIT_KIB_S, "written", "dirty cache written out", VMSTAT("nr_written"), .metric = {"cache_written_bytes_total", SUM_OF_RATE, "Dirty cache written out."}) \
    COUNTER(evicted_kib_s, UNIT_KIB_S, "evicted", "cache reclaimed", VMSTAT("pgsteal_file"), .metric = {"cache_evicted_bytes_total", SUM_OF_RATE, "Cache reclaimed."}) \
    COUNTER(refault_kib_s, UNIT_KIB_S, "refault", "evicted cache read again", VMSTAT("workingset_refault_file workingset_refault"), .metric = {"cache_refaulted_bytes_total", SUM_OF_RATE, "Evicted cache read again."}) \
    COUNTER(swap_in_kib_s, UNIT_KIB_S, "swapin", "read from swap", VMSTAT("pswpin"), .metric = {"swap_in_bytes_total", SUM_OF_RATE, "Read from swap."}) \
    COUNTER(swap_out_kib_s, UNIT_KIB_S, "swapout", "written to swap", VMSTAT("pswpout"), .metric = {"swap_out_bytes_total", SUM_OF_RATE, "Written to swap."}) \
    COUNTER(pressure_some_pct, UNIT_PERCENT, "%some", "time in which some task waited for I/O", PRESSURE("some"), .metric = {"pressure_some_seconds_total", SUM_OF_RATE, "Time in which some task waited for I/O."}) \
    COUNTER(pressure_full_pct, UNIT_PERCENT, "%full", "time in which all busy tasks waited", PRESSURE("full"), .metric = {"pressure_full_seconds_total", SUM_OF_RATE, "Time in which all busy tasks waited for I/O."}) \
    LEVEL(memory_kib, UNIT_KIB, "memory", "all memory", MEMINFO("MemTotal")) \
    LEVEL(free_kib, UNIT_KIB, "free", "free memory", MEMINFO("MemFree")) \
    LEVEL(tmpfs_kib, UNIT_KIB, "tmpfs", "tmpfs and shared memory", MEMINFO("Shmem")) \
    LEVEL(file_pages_kib, UNIT_KIB, "files", "cached files, with tmpfs", MEMINFO("Cached"), .hidden = true, .unrecorded = true) \
    LEVEL(buffers_kib, UNIT_KIB, "buffers", "cached block devices", MEMINFO("Buffers"), .hidden = true, .unrecorded = true) \
    LEVEL(arc_kib, UNIT_KIB, "ARC", "the ZFS ARC", ARCSTATS("size", 1.0 / 1024)) \
    LEVEL(arc_hit_pct, UNIT_PERCENT, "%ARChit", "the ZFS ARC's hit ratio") \
    COUNTER(arc_hits_s, UNIT_RATE, "ARChit", "the ZFS ARC's hits", ARCSTATS("hits", 1), .hidden = true, .unrecorded = true) \
    COUNTER(arc_misses_s, UNIT_RATE, "ARCmiss", "the ZFS ARC's misses", ARCSTATS("misses", 1), .hidden = true, .unrecorded = true) \
    COUNTER(read_in_kib_s, UNIT_KIB_S, "readin", "read from devices, direct reads included", .source = {"proc/vmstat", "pgpgin", 1}) \
    LEVEL(working_set_kib, UNIT_KIB, "wset", "traced, what the recent reads go over", .metric = {"cache_working_set_bytes", GAUGE, "What the recent reads go over."}) \
    LEVEL(wanted_cache_kib, UNIT_KIB, "wanted", "traced, how much more cache would help", .metric = {"cache_wanted_bytes", GAUGE, "How much more cache would help."}) \
    LEVEL(avoidable_miss_pct, UNIT_PERCENT, "%avoid", "traced, the share of reads that so much more would turn into hits") \
    COUNTER(cpu_pressure_pct, UNIT_PERCENT, "%cpuwait", "time in which some task waited for a CPU", .source = {"proc/pressure/cpu", "some", 1e-4}, .logged = true)
// clang-format on

#define HOST_FIELD(name, ...) double name;

struct host_figures {
    EACH_HOST_FIGURE(HOST_FIELD, HOST_FIELD)
};

enum { HOST_FIGURES = sizeof(struct host_figures) / sizeof(double) };

/* Their columns, in the same order. */
extern const struct column host_columns[HOST_FIGURES];

static inline double *host_figure(struct host_figures *figures, size_t index)
{
    return (void *)((char *)figures + index * sizeof(double));
}
