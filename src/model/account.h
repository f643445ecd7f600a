/* What one command did, and what the devices did meanwhile. */
#pragma once

#include "model/column.h"
#include "model/device.h"
#include "model/tables/curve.h"

struct device_account {
    char device[DEVICE_NAME_MAX];
    enum device_type type;
    double reads, read_bytes, read_ms, writes, write_bytes, write_ms, flushes;
    bool other_io;              /* some of it was not the command's */
    bool got_reads, got_writes; /* of the command's, if the account knows its devices */
};

enum { ACCOUNTED_PATH_MAX = 1024 };

/* What the command itself did with one file. */
struct file_account {
    char path[ACCOUNTED_PATH_MAX], device[DEVICE_NAME_MAX];
    double read_bytes, write_bytes, dirtied_bytes, asked_bytes, fetched_bytes, syncs, sync_ms;
};

enum { MOST_ACCOUNTED_FILES = 20 };

struct account {
    double exit_status, real_s, user_s, sys_s, sync_s;
    double max_rss_bytes, major_faults, minor_faults, voluntary_switches, involuntary_switches;
    double app_read_bytes, app_write_bytes, storage_read_bytes, storage_write_bytes;
    double cancelled_bytes;
    char limit[256]; /* of its cgroup's I/O; or "" */
    double limit_pct;
    bool limit_binds;
    /* With tracing: */
    double asked_bytes, fetched_bytes, faulted_bytes, throttled_ms;
    double requests, untimed_requests, p50_ms, p99_ms, max_ms;
    bool knows_devices, knows_files;
    struct file_account files[MOST_ACCOUNTED_FILES + 1]; /* the busiest, and then the rest */
    size_t file_count;
    const struct curve_row *curve; /* NULL if reads were not traced */
    struct device_account *devices;
    size_t device_count, device_capacity;
};

extern const struct schema account_schema, device_account_schema, file_account_schema;

/* The device that did the command's reads, or its writes; NULL if none can have. Those with other
 * I/O come last. */
const struct device_account *account_main_device(const struct account *account, bool writing);
