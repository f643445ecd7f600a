#include "ui/state/series.h"

#include <stdlib.h>

#include "ui/state/waiting.h"
#include "ui/widgets/plot.h"
#include "util/text.h"
#include "views/selected_total.h"

/* A device; or `total`, with the selected devices that it adds up; or without a device, the waits.
 */
struct plotted {
    const char *device;
    const struct column_list *columns;
    size_t figures;
    bool adds_up;
    struct listing parts;
    size_t hint; /* where its row was in the last sample */
    const char *id;
};

static bool find_row(struct plotted *plotted, const struct packed_table *disks,
                     struct disk_row *row)
{
    if (disks == NULL || !packed_table_find(disks, plotted->device, &plotted->hint, row))
        return false;
    if (plotted->adds_up)
        selected_total_begin(row);
    for (size_t i = 0, near = 0; i < plotted->parts.count; i++) {
        struct disk_row part;
        if (packed_table_find(disks, row_key(&disk_schema, plotted->parts.entries[i].row), &near,
                              &part))
            selected_total_add(row, &part);
    }
    return true;
}

/* Whose peaks stand for the device's. Those of several devices do not add up, so they stay
 * unknown. */
static const char *trend_of(const struct plotted *plotted, const struct column *column)
{
    if (!plotted->adds_up || (column->needs & NEED_MEMORY) != 0)
        return plotted->device;
    return plotted->parts.count == 1 ? row_key(&disk_schema, plotted->parts.entries[0].row) : "";
}

static int64_t sample_ns(const struct shown *shown)
{
    const double seconds =
        known(shown->frame.interval_s) ? shown->frame.interval_s : shown->data->interval_s;
    return (int64_t)(CLAMP(seconds, 0.001, 86400.0) * 1e9);
}

/* Leaves the figures as they are if the sample lacks them. False if the name was then another
 * device's. */
static bool read_sample(const struct shown *shown, struct plotted *plotted, uint64_t number,
                        struct series *series, size_t at)
{
    double threads[WAIT_CLASSES];
    struct disk_row row;
    if (plotted->device == NULL && waiting_in_sample(shown, number, threads))
        for (size_t i = 0; i < WAIT_CLASSES; i++)
            series->values[i * series->points + at] = threads[i];
    if (plotted->device == NULL ||
        !find_row(plotted, history_table(shown->history, number, &disk_schema), &row))
        return true;
    if (row.id != NULL && plotted->id != NULL && !text_equal(plotted->id, row.id))
        return false;
    plotted->id = text_or(row.id, plotted->id);
    for (size_t i = 0; i < plotted->figures; i++)
        series->values[i * series->points + at] = column_number(plotted->columns->at[i], &row);
    return true;
}

/* From the last point to the first. */
static void read_minute(const struct shown *shown, struct plotted *plotted, struct series *series,
                        bool in_pairs)
{
    const struct history *history = shown->history;
    size_t at = series->points - (in_pairs && shown->number % 2 == 0);
    series->ends_ns[series->points] = shown->frame.time.ns + sample_ns(shown);
    for (uint64_t number = MIN(shown->number + 1, history->end);
         at > 0 && number-- > history->first;) {
        const struct history_slot *slot = history_slot(history, number);
        if (!read_sample(shown, plotted, number, series, at - 1))
            break;
        series->ends_ns[at--] = slot->time.ns;
        if (at == 0 || !history_gap_before(history, number))
            continue;
        series->ends_ns[at--] = timestamp_minus(slot->time, slot->interval_s).ns;
        for (size_t i = 0; i < plotted->figures; i++)
            series->values[i * series->points + at] = PLOT_GAP;
    }
    for (at = MIN(at + 1, series->points); at-- > 0;)
        series->ends_ns[at] = series->ends_ns[at + 1] - sample_ns(shown);
}

static void read_peaks(const struct shown *shown, const struct plotted *plotted,
                       struct series *series, enum span span)
{
    const size_t points = series->points;
    const int64_t slot_ns = span_slot_ns(span);
    const int64_t now_ns = shown->frame.time.ns;
    const int64_t end_ns = (now_ns / slot_ns + 1) * slot_ns;
    double(*peaks)[TREND_SLOTS] = memory_new(plotted->figures, sizeof *peaks);
    double sums[TREND_SLOTS] = {0};
    for (size_t at = 0; at <= points; at++)
        series->ends_ns[at] =
            end_ns - slot_ns * TREND_SLOTS / (int64_t)points * (int64_t)(points - at);
    for (size_t i = 0; i < plotted->figures; i++) {
        const struct column *column = plotted->device != NULL ? plotted->columns->at[i] : NULL;
        if (column != NULL)
            trends_read(shown->trends, trend_of(plotted, column), column, span, now_ns, peaks[i]);
        else
            trends_read_waits(shown->trends, (enum wait_class)i, span, now_ns, peaks[i]);
        for (size_t slot = 0; slot < TREND_SLOTS; slot++)
            sums[slot] += peaks[i][slot];
    }
    /* Of the slots that share a point, a line takes its highest. The waits are stacked, so all take
     * the same one. */
    for (size_t i = 0; i < plotted->figures; i++) {
        const double *heights = plotted->device != NULL ? peaks[i] : sums;
        for (size_t at = 0; at < points; at++) {
            size_t best = at * TREND_SLOTS / points;
            for (size_t slot = best + 1; slot < (at + 1) * TREND_SLOTS / points; slot++)
                best = heights[slot] > heights[best] || !known(heights[best]) ? slot : best;
            series->values[i * points + at] = peaks[i][best];
        }
    }
    free(peaks);
}

static struct series read_points(const struct shown *shown, struct plotted *plotted, enum span span,
                                 size_t points, bool in_pairs)
{
    struct series series = {points, memory_new(points * plotted->figures, sizeof(double)),
                            memory_new(points + 1, sizeof(int64_t))};
    for (size_t i = 0; i < points * plotted->figures; i++)
        series.values[i] = UNKNOWN;
    if (points > 0 && span == SPAN_MINUTE)
        read_minute(shown, plotted, &series, in_pairs);
    else if (points > 0)
        read_peaks(shown, plotted, &series, span);
    return series;
}

struct series series_read(const struct shown *shown, const char *device,
                          const struct column_list *columns, enum span span, size_t points,
                          bool in_pairs)
{
    const struct selection *selection = &shown->choices->selection;
    struct plotted plotted = {device, columns, columns->count,
                              .adds_up = text_equal(device, "total") &&
                                         selection_has_own_total(selection)};
    if (plotted.adds_up)
        selected_total_parts(selection, &shown->frame, &plotted.parts);
    const struct series series = read_points(shown, &plotted, span, points, in_pairs);
    listing_free(&plotted.parts);
    return series;
}

struct series series_read_waits(const struct shown *shown, size_t points)
{
    return read_points(shown, &(struct plotted){.figures = WAIT_CLASSES}, shown->choices->span,
                       points, false);
}

void series_free(struct series *series)
{
    free(series->values);
    free(series->ends_ns);
}
