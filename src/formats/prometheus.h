/* Prometheus's text format: base units, counters that end in _total, and nothing for what is
 * unknown. */
#pragma once

#include "model/findings.h"
#include "model/latencies.h"
#include "model/probe_result.h"
#include "util/buf.h"

/* The counters: rates times intervals, added up since dmon began. A zeroed one is ready. */
struct prometheus_totals {
    struct registry devices;
};

/* The table holds rows of one frame. */
void prometheus_take(struct prometheus_totals *totals, const struct table *rows);
void prometheus_add_devices(struct buf *out, const struct prometheus_totals *totals,
                            const struct table *rows);
void prometheus_add_latencies(struct buf *out, const struct latencies *latencies,
                              const struct table *rows);
void prometheus_add_findings(struct buf *out, const struct findings *findings);
void prometheus_add_probe(struct buf *out, const struct probe_result *result);
