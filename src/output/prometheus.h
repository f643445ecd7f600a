/* Prometheus's text format: base units, counters that end in _total, and nothing for what is
 * unknown. */
#pragma once

#include "model/latency_totals.h"
#include "model/probe_result.h"
#include "util/buf.h"
#include "why/findings.h"

/* The counters: rates times intervals, added up since dmon began. A zeroed one is ready. */
struct prometheus_totals {
    struct name_map devices;
    bool keeps_absent;   /* for a log, which may hold only the active rows */
    struct listing rows; /* the selected ones of the latest frame, idle or not */
};

void prometheus_take(struct prometheus_totals *totals, const struct selection *selection,
                     const struct frame *frame);
void prometheus_totals_free(struct prometheus_totals *totals);
/* These two tell of the frame that was taken last, which must still be there. */
void prometheus_add_devices(struct buf *out, const struct prometheus_totals *totals);
void prometheus_add_latencies(struct buf *out, const struct prometheus_totals *totals,
                              const struct name_map *latencies);
void prometheus_add_findings(struct buf *out, const struct findings *findings);
void prometheus_add_probe(struct buf *out, const struct probe_result *result);
