/* A probe plans steps, hands them to the driver, and reads their results. To add one, write its
 * file and name it in probe.c. */
#pragma once

#include <limits.h>

#include "model/device.h"
#include "model/probe_menu.h"
#include "model/probe_result.h"

enum cache_mode { MODE_DIRECT, MODE_COLD, MODE_WARM, MODE_BUFFERED, MODE_NONE };

extern const char *const cache_mode_words[];

enum { ALL_WRITES = 100 };
/* etcd's guidance for its write-ahead log: records of about this size, and a p99 below this. */
enum { USUAL_RECORD_BYTES = 2300, ETCD_P99_US = 10000 };

/* The load that `like` makes: a device's, at its p99. */
struct recorded_load {
    char device[DEVICE_NAME_MAX];
    double ops_s, size_kib[2]; /* of reads and of writes */
    double flushes_per_write;  /* may be unknown */
};

/* What a user asked for; 0 or an empty list leaves the choice to the probe. */
struct probe_request {
    const struct probe *probe;
    char target[PATH_MAX];
    uint64_t size_bytes, seed;
    int64_t time_ns;
    struct number_list blocks, depths;
    uint32_t jobs;
    struct probe_mix mix;
    enum cache_mode mode;
    bool write;
    double rate;
    struct recorded_load load;
};

struct session;

struct probe {
    struct probe_about about;
    uint32_t takes;
    uint64_t size_bytes; /* the defaults */
    int64_t time_ns;
    struct number_list blocks, depths;
    uint32_t write_pct;
    bool starts_empty;  /* it needs no filled scratch file, unless it is to read too */
    bool ranges_widely; /* without --size, its direct reads go over all of a file or a device */
    bool may_overwrite; /* in a directory, although its `write_pct` is 0 */
    bool sums_up_first_step; /* and not all of them */
    bool evicts;             /* it drops its target from the cache, whatever the mode */
    bool seeks_drive_cache;  /* so a working set that fits there is no cause for a warning */
    const char *also;        /* what else it touches, for the announcement; may be NULL */
    /* Says what it does in a directory, if that is not the usual; may be NULL. */
    void (*describe_writes)(const struct session *session, char *plan, size_t size);
    const char *columns; /* the keys for a person to see */
    const char *bar;
    bool spans_magnitudes; /* memory and disk side by side need logarithmic bars */
    /* Every key that it sets in the summary, so that a run that ends early has them all too. */
    const char *summary_keys;
    const char *later_keys; /* more, which came after its first release; may be NULL */
    const char *word_key;   /* the one of them that is no number; may be NULL */
    /* False after an error or a cancellation, which the session has recorded. */
    bool (*run)(struct session *session);
};

extern const struct probe *const probes[];
extern const size_t probe_count;

const struct probe *probe_find(const char *name);
/* Every key of its summary, each unknown. */
void probe_add_summary_keys(const struct probe *probe, struct probe_figures *summary);
/* The one that runs when none is named. */
const struct probe *probe_default(void);
