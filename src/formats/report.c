#include "formats/report.h"

#include <inttypes.h>

#include "formats/format.h"
#include "util/text.h"

enum { TEXT_WIDTH = 79, SHOWN_EVENTS = 40 };

void report_add_span(struct buf *out, const struct summary *summary)
{
    const struct timeline *timeline = &summary->timeline;
    if (summary->samples == 0) {
        buf_add_text(out, "No samples");
        return;
    }
    if (summary->host[0] != '\0') {
        text_add_visible(out, summary->host);
        buf_add_text(out, ", ");
    }
    /* RFC 3339 ends with the offset. */
    buf_printf(out, "%s to %s %s: %" PRIu64 " sample%s", timestamp_plain(timeline->first).text,
               timestamp_plain(timeline->last).text, timestamp_rfc3339(timeline->last).text + 23,
               summary->samples, summary->samples == 1 ? "" : "s");
    if (summary->gaps > 0)
        buf_printf(out, ", %" PRIu64 " gap%s", summary->gaps, summary->gaps == 1 ? "" : "s");
}

static void add_findings(struct buf *out, const struct findings *findings)
{
    buf_add_text(out, findings->count > 0 ? "Findings\n" : "No findings.\n");
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->all[i];
        buf_printf(out, "  %s to %s  %s\n    ", timestamp_plain(finding->start).text,
                   timestamp_clock(finding->end).text, finding->kind);
        text_add_wrapped(out, finding->text, TEXT_WIDTH - 4, 4);
    }
    if (findings->dropped > 0)
        buf_printf(out, "  and %" PRIu64 " more; choose a shorter time with --from and --to\n",
                   findings->dropped);
}

static struct phrase say_mean_ms(struct weighted ms)
{
    return say_seconds(ratio(ms.sum, ms.weight) / 1000);
}

static void add_peak(struct buf *out, const char *name, struct phrase value,
                     const struct peak *peak)
{
    if (peak->value > 0)
        buf_printf(out, "  %-13s %s at %s\n", name, value.text, timestamp_plain(peak->time).text);
}

static void add_device(struct buf *out, const struct device_summary *device)
{
    static const char *const names[OP_KINDS] = {"read", "written", "discarded", "flushed"};
    const struct peak *peaks = device->peaks;
    buf_add_char(out, '\n');
    text_add_visible(out, device->device);
    buf_add_text(out, device->label != NULL ? "  " : "");
    text_add_visible(out, text_or(device->label, ""));
    buf_add_text(out, "\n");
    const size_t before = out->length;
    for (size_t op = 0; op < OP_KINDS; op++)
        if (device->requests[op] >= 0.5 || device->bytes[op] > 0)
            buf_printf(out, "  %-13s %s%s%.0f request%s of %s on average\n", names[op],
                       op == OP_FLUSH ? "" : say_bytes(device->bytes[op]).text,
                       op == OP_FLUSH ? "" : " in ", or_zero(device->requests[op]),
                       rounded(device->requests[op]) == 1 ? "" : "s",
                       say_mean_ms(device->ms[op]).text);
    if (device->busy_pct.sum > 0)
        buf_printf(out, "  %-13s %.1f%% of %s, with a mean queue of %s\n", "busy",
                   device->busy_pct.sum / device->busy_pct.weight,
                   say_seconds(device->seconds).text,
                   say_number(ratio(device->avg_queue.sum, device->avg_queue.weight)).text);
    if (device->stalled_s > 0)
        buf_printf(out, "  %-13s %s\n", "stalled", say_seconds(device->stalled_s).text);
    add_peak(out, "peak speed", say_speed(peaks[PEAK_KIB_S].value), &peaks[PEAK_KIB_S]);
    add_peak(out, "peak ops/s", say_number(peaks[PEAK_OPS_S].value), &peaks[PEAK_OPS_S]);
    add_peak(out, "peak latency", say_seconds(peaks[PEAK_OP_MS].value / 1000), &peaks[PEAK_OP_MS]);
    add_peak(out, "peak queue", say_number(peaks[PEAK_QUEUE].value), &peaks[PEAK_QUEUE]);
    for (size_t i = 0; i < device->process_count; i++) {
        buf_printf(out, "  %-13s ", i == 0 ? "processes" : "");
        text_add_visible(out, device->processes[i].name);
        buf_printf(out, " read %s and wrote %s\n", say_bytes(device->processes[i].read_bytes).text,
                   say_bytes(device->processes[i].write_bytes).text);
    }
    if (out->length == before)
        buf_add_text(out, known(device->requests[OP_READ]) ? "  idle\n" : "  no figures\n");
}

static void add_events(struct buf *out, const struct timeline *timeline)
{
    const size_t shown = MIN(timeline->event_count, SHOWN_EVENTS);
    for (size_t i = 0; i < shown; i++) {
        buf_printf(out, "%s  %s  ", i == 0 ? "\nNotes\n" : "",
                   timestamp_plain(timeline->events[i].time).text);
        text_add_visible(out, timeline->events[i].text);
        buf_add_char(out, '\n');
    }
    if (timeline->event_count > shown)
        buf_printf(out, "  and %" PRIu64 " more\n",
                   timeline->event_count - shown + timeline->events_left_out);
}

void report_add_text(struct buf *out, const struct summary *summary)
{
    struct table devices = {0};
    add_findings(out, &summary->findings);
    buf_add_char(out, '\n');
    report_add_span(out, summary);
    buf_add_char(out, '\n');
    summary_fill_table(summary, &devices);
    for (size_t i = 0; i < devices.count; i++)
        add_device(out, devices.entries[i].row);
    add_events(out, &summary->timeline);
    table_free(&devices);
}

static void add_json_array(struct buf *out, const char *key, const struct schema *schema,
                           const void *rows, size_t count, size_t size)
{
    struct table table = {0};
    columns_add_all(&table.columns, schema);
    table_add_array(&table, rows, count, size);
    json_add_key(out, key);
    json_add_rows(out, &table);
    table_free(&table);
}

void report_add_json(struct buf *out, const struct summary *summary)
{
    static const struct column event_columns[] = {
        {COLUMN_FIELD(struct event, time, STORE_TIME, UNIT_TIME, "", 0, 0, "")},
        {COLUMN_FIELD(struct event, text, STORE_CHARS, UNIT_TEXT, "", 0, 0, "")}};
    const struct timeline *timeline = &summary->timeline;
    struct table devices = {0};
    buf_printf(out, "{\"samples\":%" PRIu64 ",\"gaps\":%" PRIu64, summary->samples, summary->gaps);
    json_add_key(out, "host");
    json_add_value(out, value_of_text(summary->host), UNIT_TEXT);
    for (size_t end = 0; end <= 1; end++) {
        json_add_key(out, end ? "end" : "start");
        json_add_value(out,
                       (struct value){summary->samples > 0 ? VALUE_TIME : VALUE_ABSENT,
                                      .time = end ? &timeline->last : &timeline->first},
                       UNIT_TIME);
    }
    add_json_array(out, "findings", &finding_schema, summary->findings.all, summary->findings.count,
                   sizeof(struct finding));
    buf_printf(out, ",\"findings_left_out\":%" PRIu64 ",\"devices\":[", summary->findings.dropped);
    columns_add_all(&devices.columns, &summary_schema);
    summary_fill_table(summary, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const struct device_summary *device = devices.entries[i].row;
        buf_add_text(out, i > 0 ? ",{" : "{");
        json_add_members(out, &devices.columns, device);
        add_json_array(out, "processes", &process_total_schema, device->processes,
                       device->process_count, sizeof *device->processes);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
    add_json_array(out, "notes", &(struct schema){event_columns, COUNT_OF(event_columns)},
                   timeline->events, timeline->event_count, sizeof(struct event));
    buf_add_text(out, "}\n");
    table_free(&devices);
}
