/* The parts of Prometheus's text format that all metrics share. */
#pragma once

#include "model/column.h"
#include "util/buf.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

void metric_add_heading(struct buf *out, const char *name, const char *type, const char *help);
/* `labels` is names and values in turn, then NULL. */
void metric_add_sample(struct buf *out, const char *name, const char *const *labels, double value);

/* The value of a column's metric after one more row, in its base unit. */
double metric_advance(const struct column *column, double before, const void *row);
/* Adds that value unless it is unknown, with the metric's heading if `headed` is not yet set. */
void metric_add_column(struct buf *out, const struct column *column, const char *const *labels,
                       double value, bool *headed);
