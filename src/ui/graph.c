#include "ui/graph.h"

#include "model/tables/disks.h"
#include "util/text.h"

enum { MOST_GRAPHS = 4, MOST_BARS = 64 };
#define GAP (-1.0)

void plot_draw(struct area area, const double *values, size_t count, double top, enum style style)
{
    for (size_t i = 0; i < count && area.width > 0; i++) {
        struct area column = cut_left(&area, 1);
        int eighths =
            values[i] > 0
                ? (int)max_known(1, rounded(min_known(values[i] / top, 1) * 8 * column.height))
                : 0;
        struct area cell = cut_bottom(&column, 1);
        if (values[i] == 0)
            put_text(&cell, STYLE_PLAIN, "_");
        for (; cell.height > 0 && (eighths > 0 || values[i] < 0);
             cell = cut_bottom(&column, 1), eighths -= 8)
            if (values[i] < 0)
                put_glyphs(&cell, STYLE_PLAIN, GLYPH_GAP, 1);
            else
                put_level(&cell, style, eighths);
    }
}

static struct phrase say_in_unit(double value, enum unit unit)
{
    if (unit == UNIT_KIB_S)
        return say_speed(value);
    if (unit == UNIT_MS)
        return say_seconds(value / 1000);
    struct phrase phrase = say_number(value);
    if (unit == UNIT_PERCENT && known(value))
        text_append(phrase.text, sizeof phrase.text, "%%");
    return phrase;
}

static void draw_one(struct area area, const struct graph *graph, const double *values,
                     size_t count)
{
    const enum unit unit = schema_find(&disk_schema, graph->key)->unit;
    double peak = UNKNOWN;
    for (size_t i = 0; i < count; i++)
        peak = values[i] >= 0 ? max_known(peak, values[i]) : peak;
    cut_right(&area, 1);
    const struct phrase said = say_in_unit(peak, unit);
    if (!known(peak))
        draw_rule(&area, "%s", graph->title);
    else if (shown_width(graph->title) + shown_width(said.text) + 11 <= area.width)
        draw_rule(&area, "%s, peak %s", graph->title, said.text);
    else
        draw_rule(&area, "%s %s", graph->title, said.text);
    plot_draw(cut_right(&area, (int)count), values, count, peak, graph->style);
}

void graphs_draw(struct area area, const struct history *history, uint64_t last, const char *device,
                 const struct graph *graphs, size_t count)
{
    double values[MOST_GRAPHS][HISTORY_FRAMES];
    const struct column *columns[MOST_GRAPHS][2];
    count = MIN(count, MOST_GRAPHS);
    const int width = area.width / (int)MAX(count, 1);
    const size_t points = (size_t)CLAMP(width - 1, 0, HISTORY_FRAMES);
    for (size_t g = 0; g < count; g++) {
        columns[g][0] = schema_find(&disk_schema, graphs[g].key);
        columns[g][1] =
            graphs[g].added_key != NULL ? schema_find(&disk_schema, graphs[g].added_key) : NULL;
    }
    size_t hint = 0;
    size_t at = points;
    const char *id = NULL;
    for (uint64_t number = last + 1; at > 0 && number-- > history->first;) {
        struct disk_row row;
        const struct packed_table *disks = history_table(history, number, &disk_schema);
        const bool there = disks != NULL && packed_table_find(disks, device, &hint, &row);
        if (there && row.id != NULL) {
            if (id != NULL && !text_equal(id, row.id))
                break; /* until then, the name was another device's */
            id = row.id;
        }
        at--;
        for (size_t g = 0; g < count; g++)
            values[g][at] =
                !there ? UNKNOWN
                       : column_number(columns[g][0], &row) +
                             (columns[g][1] != NULL ? column_number(columns[g][1], &row) : 0);
        if (at > 0 && history_gap_before(history, number)) {
            at--;
            for (size_t g = 0; g < count; g++)
                values[g][at] = GAP;
        }
    }
    for (size_t g = 0; g < count; g++)
        draw_one(cut_left(&area, width), &graphs[g], values[g] + at, points - at);
}

void histogram_draw(struct area area, const struct histogram *histogram)
{
    struct histogram_bar bars[MOST_BARS];
    const size_t count = histogram_bars(histogram, bars, (size_t)MIN(area.height, MOST_BARS));
    double most = 1;
    for (size_t i = 0; i < count; i++)
        most = max_known(most, (double)bars[i].count);
    for (size_t i = 0; i < count; i++) {
        struct area line = cut_top(&area, 1);
        struct phrase requests;
        format_to_fit(requests.text, (double)bars[i].count, 0, 6, 1000);
        put_format(&line, STYLE_PLAIN, " <%8s %6s ", say_seconds(bars[i].to_ns / 1e9).text,
                   requests.text);
        cut_right(&line, 1);
        put_bar(line, STYLE_COOL, (double)bars[i].count / most);
    }
}

static double heat_in(const double *counts, int from_band, int to_band)
{
    double sum = 0;
    for (int band = from_band; band < MIN(to_band, HEAT_BANDS); band++)
        sum += counts[band];
    return sum;
}

static enum glyph shade_of(double share)
{
    if (share >= 0.1)
        return share >= 0.5 ? GLYPH_FULL : GLYPH_DARK;
    return share >= 0.01 ? GLYPH_MEDIUM : GLYPH_LIGHT;
}

void heat_map_draw(struct area area, const struct heat_map *map)
{
    enum { LABEL_WIDTH = 10 };
    const size_t columns = MIN((size_t)MAX(area.width - LABEL_WIDTH - 1, 0), map->columns);
    int lowest = HEAT_BANDS;
    int highest = -1;
    for (size_t age = 0; age < columns; age++)
        for (int band = 0; band < HEAT_BANDS; band++)
            if (map->counts[age][band] > 0) {
                lowest = MIN(lowest, band);
                highest = MAX(highest, band);
            }
    const int span = area.height > 0 ? (highest - lowest) / area.height + 1 : 1;
    for (int band = lowest; band <= highest; band += span) {
        struct area line = cut_top(&area, 1);
        const double edge_ns = (double)bucket_floor_ns((uint32_t)(band + span) * BUCKET_SUBS);
        put_format(&line, STYLE_PLAIN, "<%8s ", say_seconds(edge_ns / 1e9).text);
        put_spaces(&line, STYLE_PLAIN, line.width - 1 - (int)columns);
        for (size_t age = columns; age-- > 0;) {
            const double *counts = map->counts[age];
            const double share =
                ratio(heat_in(counts, band, band + span), heat_in(counts, 0, HEAT_BANDS));
            if (share > 0)
                put_glyphs(&line, STYLE_WARM, shade_of(share), 1);
            else
                put_spaces(&line, STYLE_PLAIN, 1);
        }
    }
}
