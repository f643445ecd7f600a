#include "ui/panes/graph.h"

#include <stdlib.h>

#include "ui/panes/time_axis.h"
#include "ui/state/series.h"
#include "util/text.h"

enum { LEAST_WIDTH = 38, COMFORTABLE_HEIGHT = 7, LETTERS_WIDTH = MOST_LINES, FRAME_WIDTH = 2 };

// clang-format off
const struct graph device_graphs[GRAPHS] = {
    {NULL, {{"read_kib_s", "read", STYLE_READ}, {"write_kib_s", "write", STYLE_WRITE}}, false},
    {"latency", {{"read_ms", "read", STYLE_READ}, {"write_ms", "write", STYLE_WRITE},
                 {"p99_ms", "p99", STYLE_COOL}}, false},
    {"ops/s", {{"reads_s", "read", STYLE_READ}, {"writes_s", "write", STYLE_WRITE}}, false},
    {"queue", {{"avg_queue", "mean", STYLE_CALM}, {"queue", "now", STYLE_DIM}}, false},
};
// clang-format on

/* What the graphs of one area share. */
struct graph_set {
    const struct shown *shown;
    const char *device, *name;
    const struct disk_row *row; /* may be NULL */
    struct series series;
    int plot_width;
};

static struct phrase say_in_unit(double value, enum unit unit, bool briefly)
{
    if (!known(value))
        return (struct phrase){"-"};
    if (value == 0)
        return (struct phrase){"0"};
    if (unit == UNIT_MS)
        return say_seconds(value / 1000);
    if (unit == UNIT_KIB_S && !briefly)
        return say_speed(value);
    struct phrase phrase = unit == UNIT_KIB_S ? say_size(value * 1024) : say_number(value);
    if (unit == UNIT_KIB_S || unit == UNIT_PERCENT)
        text_append(phrase.text, sizeof phrase.text, "%s", unit == UNIT_KIB_S ? "/s" : "%");
    return phrase;
}

/* A log has no figure of all that was read in; its physical disks' reads come nearest. */
static const char *key_for(const struct graph_set *set, const char *key)
{
    const bool is_lacking = text_equal(key, "read_in_kib_s") && shown_is_replay(set->shown) &&
                            set->row != NULL && !known(set->row->machine.read_in_kib_s);
    return is_lacking ? "read_kib_s" : key;
}

static enum unit unit_of(const struct graph *graph)
{
    return schema_find(&disk_schema, graph->lines[0].key)->unit;
}

static size_t line_count(const struct shown *shown, const struct graph *graph)
{
    size_t count = 0;
    while (count < MOST_LINES && graph->lines[count].key != NULL)
        count++;
    const bool ends_traced = text_equal(graph->lines[count - 1].key, "p99_ms");
    return count - (ends_traced && !frame_is_traced(&shown->frame));
}

/* By the width alone, so that the title does not flicker. */
static bool is_narrow(const struct graph_set *set, const struct graph *graph, int width)
{
    const bool of_speeds = unit_of(graph) == UNIT_KIB_S;
    int wanted = 0;
    for (size_t i = 0; i < line_count(set->shown, graph); i++)
        wanted += shown_width(graph->lines[i].name) +
                  (int)strlen(of_speeds ? "  27.7 MB/s " : "  27.7 ms ");
    return width - 2 * FRAME_WIDTH - shown_width(text_or(graph->title, set->name)) < wanted;
}

static void draw_present(struct area *line, const struct graph_set *set, const struct graph *graph,
                         bool briefly)
{
    for (size_t i = 0; i < line_count(set->shown, graph); i++) {
        const struct graph_line *each = &graph->lines[i];
        const struct column *column = schema_find(&disk_schema, key_for(set, each->key));
        const double value = set->row != NULL ? column_number(column, set->row) : UNKNOWN;
        struct phrase figure = say_in_unit(value, unit_of(graph), briefly);
        const char *name =
            briefly && !graph->keeps_names ? (char[]){each->name[0], '\0'} : each->name;
        if (briefly && graph->keeps_names)
            figure.text[strcspn(figure.text, "/")] = '\0';
        if (shown_width(name) + shown_width(figure.text) + 2 + !briefly > line->width)
            continue;
        put_format(line, each->style, "%s%s ", briefly ? "" : " ", name);
        put_format(line, value > 0 ? STYLE_BOLD : STYLE_DIM, "%s ", figure.text);
    }
}

static void draw_peak(struct area line, const struct shown *shown, double peak, enum unit unit)
{
    char text[80];
    cut_right(&line, 1);
    text_format(text, sizeof text, " peak %s ", say_in_unit(peak, unit, true).text);
    if (shown->choices->span != SPAN_MINUTE && peak > 0)
        text_format(text, sizeof text, " %s's peak %s ", span_words[shown->choices->span],
                    say_in_unit(peak, unit, true).text);
    if (peak > 0)
        put_right(&line, STYLE_DIM, text);
}

static void draw_axis(const struct graph_set *set, struct area line)
{
    int64_t *edges_ns = memory_new((size_t)line.width + 1, sizeof *edges_ns);
    for (size_t i = 0; i <= (size_t)line.width; i++)
        edges_ns[i] = set->series.ends_ns[i * DOTS_ACROSS];
    time_axis_draw(set->shown, line, edges_ns, set->device);
    free(edges_ns);
}

static void draw_graph(const struct graph_set *set, struct area area, const struct graph *graph,
                       size_t first)
{
    const bool briefly = is_narrow(set, graph, area.width);
    struct box box =
        draw_box(area, briefly && graph->keeps_names ? "" : text_or(graph->title, set->name));
    struct plot plot = {.line_count = line_count(set->shown, graph),
                        .points = set->series.points,
                        .unit = unit_of(graph)};
    for (size_t i = 0; i < plot.line_count; i++)
        plot.lines[i] = (struct line){&set->series.values[(first + i) * plot.points],
                                      graph->lines[i].style, graph->lines[i].name[0]};
    const struct area scale = cut_left(&box.inside, SCALE_WIDTH);
    const struct area dots = cut_left(&box.inside, set->plot_width);
    const double peak = plot_draw(scale, dots, box.inside, &plot);
    draw_present(&box.top, set, graph, briefly);
    draw_peak(box.top, set->shown, peak, plot.unit);
    cut_left(&box.bottom, SCALE_WIDTH);
    draw_axis(set, cut_left(&box.bottom, dots.width));
}

bool graphs_draw(const struct shown *shown, struct area area, const char *device, const char *name,
                 const struct graph graphs[GRAPHS])
{
    if (area.height < LEAST_GRAPH_HEIGHT - 1)
        return false;
    const int rows = area.height >= 2 * COMFORTABLE_HEIGHT ? 2 : 1;
    const int across = rows == 1 && area.width >= GRAPHS * LEAST_WIDTH ? GRAPHS : 2;
    const int count = rows * across;
    const struct graph *drawn = &graphs[count < GRAPHS && shown->choices->other_graphs ? 2 : 0];
    struct disk_row total;
    struct graph_set set = {
        shown, device, name, shown_device(shown, device, &total),
        .plot_width = MAX(area.width / across - FRAME_WIDTH - SCALE_WIDTH - LETTERS_WIDTH, 0)};
    struct column_list columns = {0}; /* of all their lines */
    size_t firsts[GRAPHS];
    for (int i = 0; i < count; i++) {
        firsts[i] = columns.count;
        for (size_t line = 0; line < line_count(shown, &drawn[i]); line++)
            columns_pick(&columns, &disk_schema, key_for(&set, drawn[i].lines[line].key));
    }
    set.series = series_read(shown, device, &columns, shown->choices->span,
                             (size_t)set.plot_width * DOTS_ACROSS, true);
    for (int row = 0, i = 0; row < rows; row++) {
        struct area strip = cut_top(&area, (area.height + rows - row - 1) / (rows - row));
        for (int left = across; left > 0; left--, i++)
            draw_graph(&set, cut_left(&strip, strip.width / left), &drawn[i], firsts[i]);
    }
    series_free(&set.series);
    return count < GRAPHS;
}
