/* The page's charts. A path's x counts points and its y is the figure itself, which the viewBox
 * scales. So the page holds each figure once: page.js reads them back from the paths. */
#include "report/html.h"
#include "util/text.h"

enum { FEWEST_POINTS = 100, MOST_SERIES = 3 };
/* An edited log can hold any number, and a browser draws in floats. */
#define LARGEST_FIGURE 1e15

/* page.js knows a unit by its name, and says a figure in the same way. */
struct chart_unit {
    const char *name;
    struct phrase (*say)(double figure);
    double least_top;
};

struct series_spec {
    enum chart_track track;
    const char *name;
    const char *style; /* its shape, and then its colour; NULL after the last series */
};

struct chart_spec {
    const char *title;
    const struct chart_unit *unit;
    struct series_spec series[MOST_SERIES];
    bool inverts; /* its tracks hold misses */
};

static struct phrase say_kib(double kib)
{
    return say_bytes(kib * 1024);
}

static struct phrase say_percent(double percent)
{
    struct phrase phrase = say_number(percent);
    text_append(phrase.text, sizeof phrase.text, "%%");
    return phrase;
}

static const struct chart_unit speed = {"speed", say_speed, 0};
static const struct chart_unit size = {"size", say_kib, 0};
static const struct chart_unit duration = {"ms", say_ms, 0};
static const struct chart_unit number = {"number", say_number, 0};
static const struct chart_unit percent = {"percent", say_percent, 100};

// clang-format off
static const struct chart_spec charts[] = {
    {"Throughput", &speed, .series = {{CHART_READ, "read", "area blue"}, {CHART_WRITE, "written", "line orange"}}},
    {"Requests", &number, .series = {{CHART_OPS, "ops/s", "area teal"}}},
    {"Latency", &duration, .series = {{CHART_P99, "p99", "area pale"}, {CHART_LATENCY, "mean", "line violet"}}},
    {"Busy", &percent, .series = {{CHART_BUSY, "", "area slate"}}},
    {"Queue", &number, .series = {{CHART_QUEUE, "", "area slate"}}},
    {"Cache hits", &percent, .series = {{CHART_MISSES, "page cache", "line teal"},
                                        {CHART_BLOCK_MISSES, "block cache", "dashed orange"},
                                        {CHART_ARC_MISSES, "ZFS ARC", "dotted violet"}}, .inverts = true},
    {"Page cache", &size, .series = {{CHART_CACHED, "cached", "area blue"}, {CHART_DIRTY, "dirty", "line orange"}}},
    {"Cache flows", &speed, .series = {{CHART_EVICTED, "evicted", "area blue"}, {CHART_REFAULT, "refaulted", "line orange"}}},
};
// clang-format on

/* One series of one device. */
struct line {
    const struct html_axis *axis;
    const struct track_slots *track;
    bool inverts;
};

/* With the three digits that are shown of it, so that equal neighbours make one step. */
static double figure_at(const struct line *line, size_t point)
{
    const struct html_axis *axis = line->axis;
    const float *peaks = line->track->peaks + axis->first_slot;
    double peak = UNKNOWN;
    for (size_t slot = point * axis->step; slot < MIN((point + 1) * axis->step, axis->slots);
         slot++)
        peak = max_known(peak, peaks[slot]);
    if (!known(peak))
        return UNKNOWN;
    const double figure = CLAMP(line->inverts ? 100 - peak : peak, 0, LARGEST_FIGURE);
    double scale = 1;
    while (scale < 1000 && figure * scale < 100)
        scale *= 10;
    return rounded(figure * scale) / scale;
}

static void add_command(struct buf *out, char command, double argument)
{
    buf_add_char(out, command);
    out->length += format_trimmed(buf_room(out, NUMBER_TEXT_MAX), argument, 3);
}

/* Steps, broken where the figure is unknown. An area's pieces begin and end on the base line. */
static void add_path(struct buf *out, const struct line *line, const char *style)
{
    const bool is_area = text_after(style, "area") != NULL;
    bool is_drawing = false;
    buf_printf(out, "<path class=\"%s\" d=\"", style);
    for (size_t point = 0, next = 1; point < line->axis->points; point = next++) {
        const double figure = figure_at(line, point);
        while (next < line->axis->points && figure_at(line, next) == figure)
            next++;
        if (!known(figure)) {
            buf_add_text(out, is_drawing && is_area ? "V0" : "");
            is_drawing = false;
            continue;
        }
        if (!is_drawing)
            buf_printf(out, is_area ? "M%zu 0" : "M%zu", point);
        add_command(out, is_drawing || is_area ? 'V' : ' ', figure);
        add_command(out, 'h', (double)(next - point));
        is_drawing = true;
    }
    buf_add_text(out, is_drawing && is_area ? "V0\"/>" : "\"/>");
}

/* The chart's series that the device has figures for, and their lines. Returns how many. */
static size_t gather_series(const struct chart_spec *chart, const struct html_axis *axis,
                            const struct device_summary *device, struct series_spec *series,
                            struct line *lines)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_SERIES && chart->series[i].style != NULL; i++) {
        const struct track_slots *track = device->charts[chart->series[i].track];
        if (track == NULL)
            continue;
        series[count] = chart->series[i];
        lines[count++] = (struct line){axis, track, chart->inverts};
    }
    return count;
}

/* False if there are no figures for it. */
static bool add_chart(struct buf *out, const struct chart_spec *chart, const struct html_axis *axis,
                      const struct series_spec *series, const struct line *lines, size_t count)
{
    double top = chart->unit->least_top;
    if (count == 0)
        return false;
    buf_printf(out, "<figure data-unit=\"%s\"><figcaption><b>%s</b>", chart->unit->name,
               chart->title);
    for (size_t i = 0; i < count; i++) {
        if (series[i].name[0] != '\0')
            buf_printf(out, " <span class=\"key %s\">%s</span>", series[i].style, series[i].name);
        for (size_t point = 0; point < axis->points; point++)
            top = max_known(top, figure_at(&lines[i], point));
    }
    buf_printf(
        out,
        "</figcaption><div class=\"plot\"><span class=\"top\">%s</span><svg viewBox=\"0 0 %zu "
        "%g\" preserveAspectRatio=\"none\" role=\"img\" aria-label=\"%s\"%s>",
        top > 0 ? chart->unit->say(top).text : "", axis->points, top > 0 ? top : 1, chart->title,
        chart->inverts ? " data-lowest" : "");
    for (size_t i = 0; i < count; i++)
        add_path(out, &lines[i], series[i].style);
    buf_add_text(out, "</svg></div></figure>\n");
    return true;
}

/* Each layer is drawn from the base, over those that are higher. */
static void add_waits(struct buf *out, const struct summary *summary, const struct html_axis *axis)
{
    static const struct chart_spec chart = {"Waiting threads", &number, .inverts = false};
    struct series_spec series[WAIT_CLASSES];
    struct line lines[WAIT_CLASSES];
    char styles[WAIT_CLASSES][40];
    size_t count = 0;
    for (size_t kind = WAIT_CLASSES; kind-- > 0;) {
        if (summary->waiting[kind] == NULL)
            continue;
        text_format(styles[count], sizeof *styles, "area layer %s", wait_class_words[kind]);
        series[count] =
            (struct series_spec){.name = wait_class_words[kind], .style = styles[count]};
        lines[count++] = (struct line){axis, summary->waiting[kind], false};
    }
    add_chart(out, &chart, axis, series, lines, count);
}

static void add_heading(struct buf *out, const struct device_summary *device)
{
    struct buf identity = {0};
    if (device->type == TYPE_TOTAL)
        buf_add_text(&identity, "the machine: all physical disks, and the page cache");
    else
        report_add_identity(&identity, device);
    buf_add_text(out, "<h3><span>");
    html_add_text(out, device->device);
    buf_add_text(out, "</span> <small>");
    html_add_short_text(out, buf_text(&identity));
    buf_add_text(out, "</small></h3>\n");
    buf_free(&identity);
}

static void add_device(struct buf *out, const struct html_host *host, const struct html_axis *axis,
                       size_t index)
{
    const struct device_summary *device = host->devices.entries[index].row;
    bool has_any = false;
    buf_printf(out, "<section class=\"device\" id=\"device-%zu-%zu\">", host->summary->place,
               index);
    add_heading(out, device);
    buf_add_text(out, "<div class=\"stack\">");
    html_add_backdrop(out, host, axis, device);
    if (index == 0)
        add_waits(out, host->summary, axis);
    for (size_t i = 0; i < COUNT_OF(charts); i++) {
        struct series_spec series[MOST_SERIES];
        struct line lines[MOST_SERIES];
        const size_t count = gather_series(&charts[i], axis, device, series, lines);
        has_any |= add_chart(out, &charts[i], axis, series, lines, count);
    }
    buf_add_text(out, has_any ? "</div>" : "<p class=\"remark\">No figures.</p></div>");
    /* The table of programs says more than `total` would. */
    if (device->type != TYPE_TOTAL || host->summary->programs.by_command.count == 0)
        html_add_processes(out, device);
    buf_add_text(out, "</section>\n");
}

static void add_legend(struct buf *out, const struct html_host *host, const struct html_axis *axis)
{
    const struct summary *summary = host->summary;
    const struct timeline *timeline = axis->timeline;
    buf_add_text(out, "<p class=\"remark\">");
    if (summary->samples > axis->points)
        buf_printf(out, "Each step is the highest sample in %s, and for hits the lowest. ",
                   say_seconds(axis->point_ns / 1e9).text);
    buf_printf(out,
               "Where nothing is drawn, the figure is unknown. Mean latency is that of reads or of "
               "writes, whichever is higher. Times are at UTC%s.",
               timestamp_rfc3339(timeline->last).text + strlen("YYYY-MM-DDThh:mm:ss.fff"));
    if (host->charted < host->devices.count)
        buf_printf(out, " %zu of the %zu devices have charts; -f chooses others.", host->charted,
                   host->devices.count);
    buf_add_text(out, "</p>\n<div class=\"bar\"><span>");
    if (summary->findings.count > 0)
        buf_add_text(out, "<span class=\"label\">1</span> finding ");
    if (summary->findings.worst_count > 0)
        buf_add_text(out, "<span class=\"label worst\">A</span> busy period ");
    if (timeline->event_count > 0)
        buf_add_text(out, "<span class=\"key note\">note</span>");
    buf_add_text(out, "</span></div>\n");
}

/* It stops soon after `end_bytes`. */
static void add_devices(struct buf *out, const struct html_host *host, const struct html_axis *axis,
                        size_t end_bytes)
{
    const size_t place = host->summary->place;
    buf_printf(out,
               "<h2 id=\"charts-%zu\">Charts</h2>\n<div class=\"charts\" data-origin-ms=\"%.3f\" "
               "data-point-ms=\"%.6f\" data-points=\"%zu\" data-offset-s=\"%d\">\n",
               place, axis->origin_ns / 1e6, axis->point_ns / 1e6, axis->points,
               (int)axis->timeline->last.offset_s);
    add_legend(out, host, axis);
    html_add_note_marks(out, host, axis);
    for (size_t i = 0; i < host->charted && out->length <= end_bytes; i++)
        add_device(out, host, axis, i);
    buf_add_text(out, "</div>\n");
}

/* How much a path takes depends on how its figure moves, so the only measure is to write it. */
void html_add_charts(struct buf *out, const struct html_host *host, size_t room_bytes)
{
    const size_t start = out->length;
    for (size_t step = 1; host->charted > 0; step += 1 + step / 4) {
        const struct html_axis axis = html_axis_of(&host->summary->timeline, step);
        const size_t end_bytes = axis.points > FEWEST_POINTS ? start + room_bytes : SIZE_MAX;
        add_devices(out, host, &axis, end_bytes);
        if (out->length <= end_bytes)
            return;
        out->length = start;
    }
}
