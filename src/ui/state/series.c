#include "ui/state/series.h"

#include <stdlib.h>

#include "ui/widgets/plot.h"
#include "util/text.h"
#include "views/selected_total.h"

/* A device; or `total`, with the selected devices that it adds up. */
struct plotted {
    const char *device;
    bool adds_up;
    struct listing parts;
};

static bool find_row(const struct plotted *plotted, const struct packed_table *disks, size_t *hint,
                     struct disk_row *row)
{
    if (disks == NULL || !packed_table_find(disks, plotted->device, hint, row))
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

static void set_point(struct series *series, size_t at, const struct column_list *columns,
                      const struct disk_row *row, double otherwise)
{
    for (size_t i = 0; i < columns->count; i++)
        series->values[i * series->points + at] =
            row != NULL ? column_number(columns->at[i], row) : otherwise;
}

/* Fills the points before `at`, from the last, and returns the first that it has filled. */
static size_t read_samples(const struct shown *shown, const struct plotted *plotted,
                           const struct column_list *columns, struct series *series, size_t at)
{
    const struct history *history = shown->history;
    const char *id = NULL;
    size_t hint = 0;
    for (uint64_t number = MIN(shown->number + 1, history->end);
         at > 0 && number-- > history->first;) {
        struct disk_row row;
        const struct history_slot *slot = &history->slots[number % HISTORY_FRAMES];
        const struct packed_table *disks = history_table(history, number, &disk_schema);
        const bool there = find_row(plotted, disks, &hint, &row);
        if (there && row.id != NULL && id != NULL && !text_equal(id, row.id))
            break; /* until then, the name was another device's */
        if (there && row.id != NULL)
            id = row.id;
        series->ends_ns[at--] = slot->time.ns;
        set_point(series, at, columns, there ? &row : NULL, UNKNOWN);
        if (at > 0 && history_gap_before(history, number)) {
            series->ends_ns[at--] = timestamp_minus(slot->time, slot->interval_s).ns;
            set_point(series, at, columns, NULL, PLOT_GAP);
        }
    }
    return at;
}

static void read_minute(const struct shown *shown, const struct plotted *plotted,
                        const struct column_list *columns, struct series *series, bool in_pairs)
{
    const size_t end = series->points - (in_pairs && shown->number % 2 == 0);
    for (size_t at = 0; at < series->points; at++)
        set_point(series, at, columns, NULL, UNKNOWN);
    series->ends_ns[series->points] = shown->frame.time.ns + sample_ns(shown);
    for (size_t at = read_samples(shown, plotted, columns, series, end) + 1; at-- > 0;)
        if (at < series->points)
            series->ends_ns[at] = series->ends_ns[at + 1] - sample_ns(shown);
}

static void read_peaks(const struct shown *shown, const struct plotted *plotted,
                       const struct column_list *columns, struct series *series, enum span span)
{
    const size_t points = series->points;
    const int64_t slot_ns = span_slot_ns(span);
    const int64_t end_ns = (shown->frame.time.ns / slot_ns + 1) * slot_ns;
    for (size_t at = 0; at <= points; at++)
        series->ends_ns[at] =
            end_ns - slot_ns * TREND_SLOTS / (int64_t)points * (int64_t)(points - at);
    for (size_t i = 0; i < columns->count; i++) {
        double peaks[TREND_SLOTS];
        trends_read(shown->trends, trend_of(plotted, columns->at[i]), columns->at[i], span,
                    shown->frame.time.ns, peaks);
        for (size_t at = 0; at < points; at++) {
            size_t slot = at * TREND_SLOTS / points;
            double peak = peaks[slot];
            while (++slot < (at + 1) * TREND_SLOTS / points)
                peak = max_known(peak, peaks[slot]);
            series->values[i * points + at] = peak;
        }
    }
}

struct series series_read(const struct shown *shown, const char *device,
                          const struct column_list *columns, enum span span, size_t points,
                          bool in_pairs)
{
    struct series series = {points, memory_new(points * columns->count + 1, sizeof(double)),
                            memory_new(points + 1, sizeof(int64_t))};
    const struct selection *selection = &shown->choices->selection;
    struct plotted plotted = {device, .adds_up = text_equal(device, "total") &&
                                                 selection_has_own_total(selection)};
    if (plotted.adds_up)
        selected_total_parts(selection, &shown->frame, &plotted.parts);
    if (points > 0 && span == SPAN_MINUTE)
        read_minute(shown, &plotted, columns, &series, in_pairs);
    else if (points > 0)
        read_peaks(shown, &plotted, columns, &series, span);
    listing_free(&plotted.parts);
    return series;
}

void series_free(struct series *series)
{
    free(series->values);
    free(series->ends_ns);
}
