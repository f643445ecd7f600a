/* A probe plans steps, hands them to the driver, and reads their results. To add one, write its
 * file and name it in probe.c. */
#pragma once

#include <limits.h>

#include "model/probe_menu.h"
#include "model/probe_result.h"

enum cache_mode { MODE_DIRECT, MODE_COLD, MODE_WARM, MODE_BUFFERED, MODE_NONE };

extern const char *const cache_mode_words[];

/* What a user asked for; 0 or an empty list leaves the choice to the probe. */
struct probe_request {
    const struct probe *probe;
    char target[PATH_MAX];
    uint64_t size_bytes, seed;
    int64_t time_ns;
    struct number_list blocks, depths;
    enum cache_mode mode;
    bool write;
    double rate;
};

struct session;

struct probe {
    struct probe_about about;
    uint32_t takes;
    uint64_t size_bytes; /* the defaults */
    int64_t time_ns;
    struct number_list blocks;
    bool starts_empty;      /* it needs no filled scratch file */
    bool evicts;            /* it drops its target from the cache, whatever the mode */
    bool seeks_drive_cache; /* so a working set that fits there is no cause for a warning */
    const char *also;       /* what else it touches, for the announcement; may be NULL */
    const char *columns;    /* the keys for a person to see */
    const char *bar;
    bool spans_magnitudes; /* memory and disk side by side need logarithmic bars */
    /* Every key that it sets in the summary, so that a run that ends early has them all too. */
    const char *summary_keys;
    /* False after an error or a cancellation, which the session has recorded. */
    bool (*run)(struct session *session);
};

extern const struct probe *const probes[];
extern const size_t probe_count;

const struct probe *probe_find(const char *name);
/* The one that runs when none is named. */
const struct probe *probe_default(void);
