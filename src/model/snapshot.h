/* Raw counters at one moment, from the kernel or from a capture. Nothing changes a filled one. */
#pragma once

#include "model/device.h"
#include "model/tables/host_figures.h"
#include "util/timestamp.h"

enum op { OP_READ, OP_WRITE, OP_DISCARD, OP_FLUSH, OP_KINDS };

/* Which groups of counters a diskstats line has; each includes those before it. */
enum counted { COUNTED_TRANSFERS, COUNTED_TIMES, COUNTED_DISCARDS, COUNTED_FLUSHES };

struct op_counters {
    uint64_t requests, merges, sectors;
    uint32_t ms; /* every time counter is 32 bits wide, on 64-bit kernels too */
};

struct counters {
    struct op_counters op[OP_KINDS];
    uint32_t in_flight, busy_ms, queue_ms;
    enum counted counted;
};

/* What an NFS mount counts besides. Mounts of one server share a connection, and `in_flight` and
 * `replies` are the connection's. */
struct call_counters {
    struct op_counters other; /* calls that move no data */
    uint64_t replies, retransmits, failures;
    bool knows_in_flight, knows_failures;
};

struct reading {
    char name[DEVICE_NAME_MAX];
    uint32_t major, minor;
    struct counters counters;
    const struct call_counters *calls; /* NULL for a block device */
    const struct device_info *info;    /* NULL for an unused device that is not shown */
    bool wanted;                       /* to be shown, although it is hidden by default */
};

struct snapshot {
    struct timestamp time;
    int64_t steady_ns;
    const char *host;
    struct host_figures machine; /* counters as they stand, not their rates */
    struct reading *readings;
    size_t count, capacity;
};

/* No devices, and every host figure unknown. Keeps the memory. */
void snapshot_reset(struct snapshot *snapshot);
struct reading *snapshot_add(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

bool counters_all_zero(const struct counters *counters);
/* One line of /proc/diskstats, up to its newline or the end of the text. */
bool reading_parse(struct reading *reading, const char *line);
/* The numbers of such a line, or of a device's stat file. */
bool counters_parse(struct counters *counters, const char *numbers);
