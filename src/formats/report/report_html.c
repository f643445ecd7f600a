/* The report as one page, with charts in inline SVG. It has no script and loads nothing. */
#include <inttypes.h>
#include <stdlib.h>

#include "formats/report/report.h"
#include "util/text.h"

/* These keep each host's part of the page under 2 MB, whatever the log holds. */
enum { CHARTED_DEVICES = 12, TABLE_DEVICES = 500, SHOWN_FINDINGS = 300, SHOWN_EVENTS = 300 };
enum { LONGEST_TEXT = 400, LONGEST_CELL = 100, WHOLE_NOTES_BYTES = 100000 };
enum { WIDTH = 1000, LEFT = 76, RIGHT = 990, TOP = 20, BOTTOM = 110, HEIGHT = 130, TICKS = 5 };

static const char page_start[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"><title>dmon "
    "report</title>\n"
    "<style>:root{color-scheme:light dark}\n"
    "body{font:15px/1.45 system-ui,sans-serif;max-width:66rem;margin:1.5rem auto;padding:0 1rem}\n"
    "h1{font-size:1.4rem;margin:0}h2{font-size:1.1rem;margin:1.6rem 0 "
    ".4rem}small,time{opacity:.7}\n"
    "li{margin:.3rem 0}li "
    "b{color:#d33}div{overflow-x:auto}table{border-collapse:collapse;font-size:13px}\n"
    "td,th{padding:.15rem .6rem;text-align:right;border-bottom:1px solid "
    "#8884}td{white-space:nowrap}\n"
    ".t{text-align:left}svg{display:block;width:100%}text{font-size:12px;fill:currentColor}\n"
    "path{fill:none;stroke-width:1.5;stroke-linejoin:round;stroke-linecap:round}\n"
    ".g{stroke:#8886;stroke-width:1}.a{stroke:#2779c4}.b{stroke:#e08214}\n"
    "tspan.a{fill:#2779c4;stroke:none}tspan.b{fill:#e08214;stroke:none}</style></head><body>\n";

static void add_whole(struct buf *out, const char *text)
{
    struct buf visible = {0};
    text_add_visible(&visible, text);
    for (const char *at = buf_text(&visible); *at != '\0'; at++)
        if (strchr("<>&\"'", *at) != NULL)
            buf_printf(out, "&#%d;", *at);
        else
            buf_add_char(out, *at);
    buf_free(&visible);
}

static void add_escaped(struct buf *out, const char *text)
{
    char shown[LONGEST_TEXT];
    text_copy_elided(shown, sizeof shown, text);
    add_whole(out, shown);
}

/* Each host's charts share an axis of their own. */
static struct phrase axis_of(const struct summary *summary)
{
    struct phrase id = {"axis"};
    if (summary->place > 0)
        text_append(id.text, sizeof id.text, "%zu", summary->place);
    return id;
}

static double x_of(const struct timeline *timeline, int64_t ns)
{
    const double share = or_zero(
        ratio((double)(ns - timeline->first.ns), (double)(timeline->last.ns - timeline->first.ns)));
    return LEFT + (RIGHT - LEFT) * CLAMP(share, 0, 1);
}

/* What every chart shares: the time axis, with the findings and the notes on it. */
static void add_axis(struct buf *out, const struct summary *summary)
{
    const struct timeline *timeline = &summary->timeline;
    buf_printf(out, "<svg height=\"0\"><defs><g id=\"%s\">", axis_of(summary).text);
    for (size_t i = 0; i < MIN(summary->findings.count, SHOWN_FINDINGS); i++) {
        const struct finding *finding = &summary->findings.all[i];
        const double x = x_of(timeline, finding->start.ns);
        buf_printf(out,
                   "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#d33\" "
                   "opacity=\".18\"><title>%s: ",
                   x, TOP, max_known(x_of(timeline, finding->end.ns) - x, 3), BOTTOM - TOP,
                   kind_words[finding->kind]);
        add_escaped(out, finding->device);
        buf_add_text(out, "</title></rect>");
    }
    for (size_t i = 0; i < MIN(timeline->event_count, SHOWN_EVENTS); i++) {
        buf_printf(out,
                   "<rect x=\"%.1f\" y=\"%d\" width=\"2\" height=\"%d\" fill=\"#3a3\" "
                   "opacity=\".6\"><title>",
                   x_of(timeline, timeline->events[i].time.ns) - 1, TOP, BOTTOM - TOP + 5);
        add_escaped(out, timeline->events[i].text);
        buf_add_text(out, "</title></rect>");
    }
    buf_printf(out, "<path class=\"g\" d=\"M%d %dH%dM%d %dH%d\"/>", LEFT, TOP, RIGHT, LEFT, BOTTOM,
               RIGHT);
    const int64_t span_ns = timeline->last.ns - timeline->first.ns;
    for (int i = 0; i <= TICKS; i++) {
        const struct timestamp tick = {timeline->first.ns + span_ns / TICKS * i,
                                       timeline->last.offset_s};
        const char *later_anchor = i == TICKS ? "end" : "middle";
        buf_printf(out, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\">%s</text>",
                   x_of(timeline, tick.ns), HEIGHT - 4, i == 0 ? "start" : later_anchor,
                   span_ns > 86400 * NS_PER_S ? timestamp_plain(tick).text + 5
                                              : timestamp_clock(tick).text);
    }
    buf_add_text(out, "</g></defs></svg>\n");
}

/* Steps, broken where there is no sample. */
static void add_line(struct buf *out, const struct timeline *timeline,
                     const struct track_slots *track, double top, char style)
{
    const float *peaks = track->peaks;
    buf_printf(out, "<path class=\"%c\" d=\"", style);
    for (size_t i = 0; i < TIMELINE_SLOTS; i++) {
        if (isnan(peaks[i]))
            continue;
        const double y = BOTTOM - (BOTTOM - TOP) * or_zero(ratio(peaks[i], top));
        if (i == 0 || isnan(peaks[i - 1]))
            buf_printf(out, "M%.1f %.1f",
                       x_of(timeline, timeline->origin_ns + (int64_t)i * timeline->slot_ns), y);
        else
            buf_printf(out, "V%.1f", y);
        while (i + 1 < TIMELINE_SLOTS && peaks[i + 1] == peaks[i])
            i++;
        buf_printf(out, "H%.1f",
                   x_of(timeline, timeline->origin_ns + (int64_t)(i + 1) * timeline->slot_ns));
    }
    buf_add_text(out, "\"/>");
}

struct chart_spec {
    const char *title, *names[2];
    const struct track_slots *tracks[2];
    struct phrase (*say)(double value);
};

static void add_chart(struct buf *out, const struct summary *summary, struct chart_spec chart)
{
    const struct timeline *timeline = &summary->timeline;
    double top = UNKNOWN;
    for (size_t t = 0; t < 2 && chart.tracks[t] != NULL; t++)
        for (size_t i = 0; i < TIMELINE_SLOTS; i++)
            top = max_known(top, chart.tracks[t]->peaks[i]);
    if (!known(top))
        return;
    buf_printf(out,
               "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\"><use "
               "href=\"#%s\"/><text x=\"%d\" y=\"13\">%s",
               WIDTH, HEIGHT, chart.title, axis_of(summary).text, LEFT, chart.title);
    for (size_t t = 0; t < 2 && chart.names[t] != NULL; t++)
        buf_printf(out, "<tspan class=\"%c\" dx=\"12\">%s</tspan>", (char)('a' + t),
                   chart.names[t]);
    buf_printf(out,
               "</text><text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text><text x=\"%d\" "
               "y=\"%d\" text-anchor=\"end\">0</text>",
               LEFT - 5, TOP + 4, top > 0 ? chart.say(top).text : "", LEFT - 5, BOTTOM + 4);
    for (size_t t = 0; t < 2 && chart.tracks[t] != NULL; t++)
        add_line(out, timeline, chart.tracks[t], top, (char)('a' + t));
    buf_add_text(out, "</svg>\n");
}

static struct phrase say_ms(double ms)
{
    return say_seconds(ms / 1000);
}

static struct phrase say_kib(double kib)
{
    return say_bytes(kib * 1024);
}

static void add_cell(struct buf *out, const struct column *column, const void *row)
{
    const struct value value = column_value(column, row);
    struct phrase scratch;
    char cell[LONGEST_CELL];
    /* A time keeps its month and day, since a log may span many. */
    text_copy(cell, sizeof cell,
              value.kind == VALUE_TIME ? timestamp_plain(*value.time).text + strlen("YYYY-")
                                       : column_show(column, row, 9, &scratch));
    add_escaped(out, cell);
}

static void add_table(struct buf *out, const struct listing *listing)
{
    buf_add_text(out, "<div><table>");
    for (size_t r = 0; r <= MIN(listing->count, TABLE_DEVICES); r++) {
        buf_add_text(out, "<tr>");
        for (size_t c = 0; c < listing->columns.count; c++) {
            const struct column *column = listing->columns.at[c];
            buf_printf(out, "<t%c%s>", r == 0 ? 'h' : 'd',
                       column->unit == UNIT_TEXT ? " class=\"t\"" : "");
            if (r == 0)
                add_escaped(out, column->title);
            else
                add_cell(out, column, listing->entries[r - 1].row);
        }
        buf_add_char(out, '\n');
    }
    buf_add_text(out, "</table></div>\n");
}

static void add_device(struct buf *out, const struct summary *summary,
                       const struct device_summary *device)
{
    struct track_slots *const *charts = device->charts;
    struct listing processes = {0};
    buf_add_text(out, "<h2>");
    add_escaped(out, device->device);
    buf_add_text(out, " <small>");
    struct buf identity = {0};
    report_add_identity(&identity, device);
    add_escaped(out, device->type == TYPE_TOTAL ? "all physical disks" : buf_text(&identity));
    buf_free(&identity);
    buf_add_text(out, "</small></h2>\n");
    add_chart(out, summary,
              (struct chart_spec){"Throughput",
                                  {"read", "written"},
                                  {charts[CHART_READ], charts[CHART_WRITE]},
                                  say_speed});
    add_chart(out, summary,
              (struct chart_spec){"Latency", {NULL}, {charts[CHART_LATENCY]}, say_ms});
    add_chart(out, summary,
              (struct chart_spec){"Queue", {NULL}, {charts[CHART_QUEUE]}, say_number});
    columns_add_all(&processes.columns, &process_total_schema);
    listing_add_array(&processes, device->processes, device->process_count,
                      sizeof *device->processes);
    if (processes.count > 0)
        add_table(out, &processes);
    listing_free(&processes);
}

/* Those with findings first, then `total`, then by the bytes that they moved. */
static double interest_of(const struct summary *summary, const struct device_summary *device)
{
    for (size_t i = 0; i < MIN(summary->findings.count, SHOWN_FINDINGS); i++)
        if (text_equal(summary->findings.all[i].device, device->device))
            return INFINITY;
    return device->type == TYPE_TOTAL ? 1e300 : summary_moved_bytes(device);
}

static void add_devices(struct buf *out, const struct summary *summary,
                        const struct listing *devices)
{
    double *interest = memory_new(devices->count, sizeof *interest);
    for (size_t i = 0; i < devices->count; i++) {
        const struct device_summary *device = devices->entries[i].row;
        interest[i] = device->charts[0] != NULL ? interest_of(summary, device) : 0;
    }
    for (size_t shown = 0; shown < MIN(devices->count, CHARTED_DEVICES); shown++) {
        size_t best = 0;
        for (size_t i = 0; i < devices->count; i++)
            best = interest[i] > interest[best] ? i : best;
        if (interest[best] > 0)
            add_device(out, summary, devices->entries[best].row);
        interest[best] = 0;
    }
    free(interest);
}

static void add_unwell(struct buf *out, const struct summary *summary)
{
    struct buf line = {0};
    if (!summary_has_unwell(summary))
        return;
    buf_add_text(out, "<h2>Health</h2><ul>\n");
    for (size_t i = 0; i < summary->devices.count; i++) {
        line.length = 0;
        report_add_health(&line, summary, name_map_at(&summary->devices, i));
        buf_add_text(out, line.length > 0 ? "<li>" : "");
        add_whole(out, buf_text(&line));
    }
    buf_add_text(out, "</ul>\n");
    buf_free(&line);
}

static void add_finding(struct buf *out, const struct summary *summary,
                        const struct finding *finding)
{
    struct buf busy = {0};
    buf_printf(out, "<li><time>%s to %s</time> <b>%s</b> ",
               report_time(summary, finding->start).text, report_end_time(summary, finding).text,
               kind_words[finding->kind]);
    add_whole(out, finding->text);
    report_add_busy(&busy, finding);
    buf_add_text(out, busy.length > 0 ? " " : "");
    add_whole(out, buf_text(&busy));
    buf_free(&busy);
}

static void add_lists(struct buf *out, const struct summary *summary)
{
    const struct findings *findings = &summary->findings;
    const struct timeline *timeline = &summary->timeline;
    add_unwell(out, summary);
    buf_printf(out, "<h2>%s</h2><ul>\n", report_findings_title(summary));
    for (size_t i = 0; i < MIN(findings->count, SHOWN_FINDINGS); i++)
        add_finding(out, summary, &findings->all[i]);
    if (findings->count > SHOWN_FINDINGS)
        buf_printf(out, "<li>and %" PRIu64 " more",
                   findings->count - SHOWN_FINDINGS + findings->dropped);
    if (findings->worst_count > 0)
        buf_printf(out, "</ul><h2>%s</h2><ul>\n", report_worst_title(summary));
    for (size_t i = 0; i < findings->worst_count; i++)
        add_finding(out, summary, &findings->worst[i]);
    buf_add_text(out, timeline->event_count > 0 ? "</ul><h2>Notes</h2><ul>\n" : "");
    const size_t start = out->length;
    for (size_t i = 0; i < MIN(timeline->event_count, SHOWN_EVENTS); i++) {
        buf_printf(out, "<li><time>%s</time> ",
                   report_time(summary, timeline->events[i].time).text);
        if (out->length - start < WHOLE_NOTES_BYTES)
            add_whole(out, timeline->events[i].text);
        else
            add_escaped(out, timeline->events[i].text);
    }
    if (timeline->event_count > SHOWN_EVENTS)
        buf_printf(out, "<li>and %" PRIu64 " more",
                   timeline->event_count - SHOWN_EVENTS + timeline->events_left_out);
    buf_add_text(out, "</ul>\n");
}

static void add_programs(struct buf *out, const struct summary *summary)
{
    struct listing programs = {0};
    if (summary->program_count == 0)
        return;
    columns_add_all(&programs.columns, &program_schema);
    listing_add_array(&programs, summary->programs, summary->program_count,
                      sizeof *summary->programs);
    buf_add_text(out, "<h2>Programs</h2>\n");
    add_table(out, &programs);
    struct buf remark = {0};
    report_add_programs_remark(&remark, summary);
    if (remark.length > 0)
        buf_printf(out, "<p><small>%s</small></p>\n", buf_text(&remark));
    buf_free(&remark);
    listing_free(&programs);
}

static void add_host(struct buf *out, const struct summary *summary)
{
    struct track_slots *const *host = summary->host_charts;
    struct listing devices = {0};
    struct buf span = {0};
    report_add_span(&span, summary);
    buf_add_text(out, "<h1>dmon report</h1><p>");
    add_escaped(out, buf_text(&span));
    buf_add_text(out, "</p>\n");
    add_lists(out, summary);
    add_programs(out, summary);
    columns_pick(&devices.columns, &summary_schema,
                 "device,label,read_bytes,write_bytes,read_ms,write_ms,busy_pct,"
                 "peak_kib_s,peak_kib_s_time,peak_op_ms,peak_op_ms_time,peak_queue");
    summary_fill_listing(summary, &devices);
    buf_add_text(out, "<h2>Devices</h2>\n");
    add_table(out, &devices);
    buf_printf(out,
               "<p><small>Each point of a chart is the highest sample in %s. Findings are red, and "
               "notes green.</small></p>\n",
               say_seconds(seconds_of(summary->timeline.slot_ns)).text);
    add_axis(out, summary);
    add_devices(out, summary, &devices);
    buf_add_text(out, "<h2>Page cache</h2>\n");
    const size_t before = out->length;
    add_chart(out, summary,
              (struct chart_spec){
                  "Cache", {"cached", "dirty"}, {host[CHART_CACHED], host[CHART_DIRTY]}, say_kib});
    add_chart(out, summary,
              (struct chart_spec){"Cache flows",
                                  {"refaulted", "evicted"},
                                  {host[CHART_REFAULT], host[CHART_EVICTED]},
                                  say_speed});
    if (out->length == before)
        buf_add_text(out, "<p>The file has no figures of the cache.</p>");
    buf_free(&span);
    listing_free(&devices);
}

void report_add_html(struct buf *out, const struct summary *summaries, size_t count)
{
    buf_add_text(out, page_start);
    for (size_t i = 0; i < count; i++)
        add_host(out, &summaries[i]);
    buf_add_text(out, "</body></html>\n");
}
