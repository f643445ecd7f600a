#include "output/prometheus_text.h"

#include "model/table.h"
#include "output/formats/format.h"
#include "util/text.h"

static double base_unit_factor(enum unit unit)
{
    switch (unit) {
    case UNIT_KIB:
    case UNIT_KIB_S:
        return 1024;
    case UNIT_MS:
        return 1e-3;
    case UNIT_PERCENT:
        return 0.01;
    default:
        return 1;
    }
}

void metric_add_heading(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP dmon_%s %s\n# TYPE dmon_%s %s\n", name, help, name, type);
}

/* json_add_text makes control characters and broken UTF-8 visible and escapes only quotes and
 * backslashes, which is what a label needs. */
void metric_add_sample(struct buf *out, const char *name, const char *const *labels, double value)
{
    buf_add_text(out, "dmon_");
    buf_add_text(out, name);
    for (size_t i = 0; labels[i] != NULL; i += 2) {
        buf_printf(out, "%c%s=", i == 0 ? '{' : ',', labels[i]);
        json_add_text(out, text_or(labels[i + 1], ""));
    }
    buf_add_text(out, labels[0] != NULL ? "} " : " ");
    out->length += format_trimmed(buf_room(out, NUMBER_TEXT_MAX), value, fabs(value) < 1e6 ? 9 : 3);
    buf_add_char(out, '\n');
}

double metric_advance(const struct column *column, double before, const void *row)
{
    double value = column_number(column, row) * base_unit_factor(column->unit);
    const double interval_s = ((const struct row_stamp *)row)->interval_s;
    if (column->metric.kind == SUM_OF_RATE)
        value *= interval_s;
    if (column->metric.kind == SUM_OF_MEAN) {
        double per_s = 0;
        memcpy(&per_s, (const char *)row + column->weight_offset, sizeof per_s);
        /* Some arrays count requests and no time. A sum that stood still would graph as 0 ms. */
        if (per_s > 0 && !known(value))
            return UNKNOWN;
        value = per_s == 0 ? 0 : value * per_s * interval_s;
    }
    return column->metric.kind == GAUGE ? value : add_known(before, value);
}

void metric_add_column(struct buf *out, const struct column *column, const char *const *labels,
                       double value, bool *headed)
{
    const struct metric *metric = &column->metric;
    const double scale = base_unit_factor(column->unit);
    if (!known(value))
        return;
    if (!*headed)
        metric_add_heading(out, metric->name, metric->kind == GAUGE ? "gauge" : "counter",
                           metric->help);
    *headed = true;
    /* Sums of rounded rates are whole numbers only nearly. */
    const bool whole = scale >= 1;
    const double grain = scale > 1 && text_after(metric->name, "device_") != NULL ? 512 : 1;
    metric_add_sample(out, metric->name, labels, whole ? rounded(value / grain) * grain : value);
}
