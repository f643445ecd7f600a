/* What passes between the screen and its loop: the data to show, and what keys ask for. */
#pragma once

#include <limits.h>

#include "model/details.h"
#include "model/history.h"
#include "model/probe_menu.h"
#include "model/timeline.h"
#include "model/trends.h"
#include "why/findings.h"

/* All that there is to show. The loop owns it; what does not apply is NULL. */
struct ui_data {
    const struct history *history; /* its last frame is the present */
    const struct trends *trends;
    const struct findings *findings;
    const struct findings *earlier_findings; /* live, from a recording */
    const struct timeline *notes;            /* for its events */
    const struct name_map *latency_totals;   /* while tracing */
    const struct device_details *details;
    const struct probe_offer *probes;
    size_t probe_count;
    double interval_s;
    const char *log_path;
    const char *log_name; /* to offer */
    bool records;
    bool recalls;       /* a recording can be asked for what the history lacks */
    bool is_privileged; /* live, and as root: it may trace, and read a device */
    char trouble[900];  /* with a file that is being written; or "" */

    /* In a replay: */
    const struct timeline *timeline;
    const struct track_slots *activity;
    double indexed_share, speed;
    bool playing, has_several_hosts;
};

struct request {
    enum request_kind {
        REQUEST_NONE,
        REQUEST_QUIT,
        REQUEST_HALVE,
        REQUEST_DOUBLE,
        REQUEST_LOG,  /* text: the file to start, unless a log is to stop */
        REQUEST_MARK, /* text */
        REQUEST_TRACE,
        REQUEST_OFFER_HEADROOM, /* answered by ui_offer */
        REQUEST_START_HEADROOM,
        REQUEST_SAVE,        /* the choices */
        REQUEST_DETAILS,     /* text: the device */
        REQUEST_FIND_TARGET, /* text: the device; answered by ui_offer_target */
        REQUEST_PROBE,       /* number: which; text: the target; and `probe` */
        REQUEST_CANCEL_PROBE,
        REQUEST_RECALL, /* time_ns */
        REQUEST_PLAY,
        REQUEST_STEP,        /* number: samples */
        REQUEST_GO_TO,       /* text: a time */
        REQUEST_GO_TO_EVENT, /* the same, and the chosen device stays */
        REQUEST_GO_TO_SHARE, /* number: thousandths of the timeline */
        REQUEST_JUMP,        /* number: 1 for the next event, -1 for the previous */
    } kind;
    int number;
    int64_t time_ns;
    char text[PATH_MAX];
    struct probe_choices probe;
};
