#include "report/report.h"

#include <inttypes.h>

#include "output/formats/format.h"
#include "report/hosts.h"
#include "report/verdict_output.h"
#include "util/text.h"
#include "why/advice.h"

enum { TEXT_WIDTH = 79, SHOWN_EVENTS = 40 };

static struct phrase with_offset(struct timestamp time)
{
    struct phrase phrase = timestamp_plain(time);
    if (timestamp_has_date(time))
        text_append(phrase.text, sizeof phrase.text, " %s",
                    timestamp_rfc3339(time).text + strlen("YYYY-MM-DDThh:mm:ss.fff"));
    return phrase;
}

struct phrase report_time(const struct summary *summary, struct timestamp time)
{
    return summary->changes_offset ? with_offset(time) : timestamp_plain(time);
}

struct phrase report_end_time(const struct summary *summary, const struct finding *finding)
{
    const size_t date_length = strlen("YYYY-MM-DD ");
    struct phrase end = report_time(summary, finding->end);
    if (timestamp_has_date(finding->end) &&
        strncmp(end.text, timestamp_plain(finding->start).text, date_length) == 0)
        text_copy(end.text, sizeof end.text, end.text + date_length);
    return end;
}

void report_add_identity(struct buf *out, const struct device_summary *device)
{
    buf_add_text(out, text_or(device->label, ""));
    if (device->shares_name && device->id != NULL) {
        buf_separate(out, "  ");
        buf_printf(out, "id %s", device->id);
    }
    if (device->earlier_names != NULL) {
        buf_separate(out, "  ");
        buf_printf(out, "(earlier %s)", device->earlier_names);
    }
}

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
    buf_printf(out, "%s to %s: %" PRIu64 " sample%s", report_time(summary, timeline->first).text,
               with_offset(timeline->last).text, summary->samples,
               summary->samples == 1 ? "" : "s");
    if (summary->gaps > 0)
        buf_printf(out, ", %" PRIu64 " gap%s", summary->gaps, summary->gaps == 1 ? "" : "s");
}

const char *report_findings_title(const struct summary *summary)
{
    if (summary->findings.count > 0)
        return "Findings";
    if (summary->samples == 0)
        return "Nothing to judge";
    if (summary_has_unwell(summary))
        return "No other findings";
    if (summary->lacks_states)
        return "No findings, but the file lacks columns that they need";
    return summary->hides_failures ? "No findings, but failed requests were not counted"
                                   : "No findings";
}

void report_add_health(struct buf *out, const struct summary *summary,
                       const struct device_summary *device)
{
    if (device->health_detail == NULL)
        return;
    text_add_visible(out, device->device);
    if (device->label != NULL) {
        buf_add_text(out, " (");
        text_add_visible(out, device->label);
        buf_add_char(out, ')');
    }
    buf_printf(out, ", first at %s: ", report_time(summary, device->unwell_since).text);
    text_add_visible(out, device->health);
    if (device->health_detail[0] != '\0') {
        buf_add_text(out, ". Latest: ");
        text_add_visible(out, device->health_detail);
    }
    buf_add_char(out, '.');
}

static void add_program(struct buf *out, const struct program_total *program)
{
    const bool moved = program->read_bytes + program->write_bytes > 0;
    text_add_visible(out, known(program->pid) ? process_name_of(program->command, program->pid).text
                                              : program->command);
    if (program->parent[0] != '\0') {
        buf_add_text(out, " under ");
        text_add_visible(out, program->parent);
    }
    if (program->read_bytes > 0)
        buf_printf(out, " read %s%s", say_bytes(program->read_bytes).text,
                   program->write_bytes > 0 ? " and" : "");
    if (program->write_bytes > 0)
        buf_printf(out, " wrote %s", say_bytes(program->write_bytes).text);
    if (program->waited_s > 0 && !moved)
        buf_add_text(out, " waited");
}

void report_add_busy(struct buf *out, const struct finding *finding)
{
    for (size_t i = 0; i < finding->busy_count; i++) {
        buf_add_text(out, i == 0 ? "Busy meanwhile: " : "; ");
        add_program(out, &finding->busy[i]);
    }
    if (finding->busy_count > 0)
        buf_add_char(out, '.');
}

static void add_unwell(struct buf *out, const struct summary *summary)
{
    struct buf line = {0};
    if (!summary_has_unwell(summary))
        return;
    buf_add_text(out, "Health\n");
    for (size_t i = 0; i < summary->devices.count; i++) {
        line.length = 0;
        report_add_health(&line, summary, name_map_at(&summary->devices, i));
        if (line.length == 0)
            continue;
        buf_add_text(out, "  ");
        text_add_wrapped(out, buf_text(&line), TEXT_WIDTH - 4, 4);
    }
    buf_add_char(out, '\n');
    buf_free(&line);
}

static void add_finding(struct buf *out, const struct summary *summary,
                        const struct finding *finding)
{
    struct buf busy = {0};
    buf_printf(out, "  %s to %s  %s\n    ", report_time(summary, finding->start).text,
               report_end_time(summary, finding).text, kind_words[finding->kind]);
    text_add_wrapped(out, finding->text, TEXT_WIDTH - 4, 4);
    struct buf commands = {0};
    advice_add_commands(&commands, finding);
    report_add_lines(out, buf_text(&commands), 4);
    buf_free(&commands);
    report_add_busy(&busy, finding);
    if (busy.length > 0) {
        buf_add_text(out, "    ");
        text_add_wrapped(out, buf_text(&busy), TEXT_WIDTH - 4, 4);
    }
    buf_free(&busy);
}

const char *report_worst_title(const struct summary *summary)
{
    if (summary->findings.worst_count > 0)
        return summary->findings.count > 0 ? "Other busy periods" : "Worst periods";
    const bool has_times = summary->samples > 0 && !summary->lacks_states;
    return summary->findings.count == 0 && has_times
               ? "Nothing was held back by a device for long: healthy, or not_storage."
               : NULL;
}

static void add_findings(struct buf *out, const struct summary *summary)
{
    const struct findings *findings = &summary->findings;
    buf_printf(out, "%s%s\n", report_findings_title(summary), findings->count > 0 ? "" : ".");
    for (size_t i = 0; i < findings->count; i++)
        add_finding(out, summary, &findings->all[i]);
    if (findings->dropped > 0)
        buf_printf(out, "  and %" PRIu64 " more; choose a shorter time with --from and --to\n",
                   findings->dropped);
    if (report_worst_title(summary) != NULL)
        buf_printf(out, "\n%s\n", report_worst_title(summary));
    for (size_t i = 0; i < findings->worst_count; i++)
        add_finding(out, summary, &findings->worst[i]);
}

static struct phrase say_mean_ms(struct weighted ms)
{
    return say_seconds(ratio(ms.sum, ms.weight) / 1000);
}

static void add_peak(struct buf *out, const struct summary *summary, const char *name,
                     struct phrase value, const struct peak *peak)
{
    if (peak->value > 0)
        buf_printf(out, "  %-13s %s at %s\n", name, value.text,
                   report_time(summary, peak->time).text);
}

static void add_op(struct buf *out, const struct device_summary *device, enum op op)
{
    static const char *const names[OP_KINDS] = {"read", "written", "discarded", "flushed"};
    const double requests = device->requests[op];
    buf_printf(out, "  %-13s ", names[op]);
    if (op != OP_FLUSH)
        buf_printf(out, "%s%s", say_bytes(device->bytes[op]).text, known(requests) ? " in " : "");
    if (known(requests))
        buf_printf(out, "%.0f request%s of %s on average", requests,
                   rounded(requests) == 1 ? "" : "s", say_mean_ms(device->ms[op]).text);
    buf_add_char(out, '\n');
}

static void add_device(struct buf *out, const struct summary *summary,
                       const struct device_summary *device)
{
    const struct peak *peaks = device->peaks;
    buf_add_char(out, '\n');
    text_add_visible(out, device->device);
    struct buf identity = {0};
    report_add_identity(&identity, device);
    buf_add_text(out, identity.length > 0 ? "  " : "");
    text_add_visible(out, buf_text(&identity));
    buf_free(&identity);
    buf_add_text(out, "\n");
    const size_t before = out->length;
    for (enum op op = 0; op < OP_KINDS; op++)
        if (device->requests[op] >= 0.5 || device->bytes[op] > 0)
            add_op(out, device, op);
    if (out->length == before && device->ops_s.sum > 0)
        buf_printf(out, "  %-13s %s a second, of %s on average\n", "requests",
                   say_number(device->ops_s.sum / device->ops_s.weight).text,
                   say_mean_ms(device->op_ms).text);
    if (device->busy_pct.sum > 0)
        buf_printf(out, "  %-13s %.1f%% of %s, with a mean queue of %s\n", "busy",
                   device->busy_pct.sum / device->busy_pct.weight,
                   device->seconds > 0 ? say_seconds(device->seconds).text : "the time",
                   say_number(ratio(device->avg_queue.sum, device->avg_queue.weight)).text);
    if (device->stalled_s > 0)
        buf_printf(out, "  %-13s %s\n", "stalled", say_seconds(device->stalled_s).text);
    if (device->errors > 0)
        buf_printf(out, "  %-13s %.0f\n", "errors", device->errors);
    add_peak(out, summary, "peak speed", say_speed(peaks[PEAK_KIB_S].value), &peaks[PEAK_KIB_S]);
    add_peak(out, summary, "peak ops/s", say_number(peaks[PEAK_OPS_S].value), &peaks[PEAK_OPS_S]);
    add_peak(out, summary, "peak latency", say_seconds(peaks[PEAK_OP_MS].value / 1000),
             &peaks[PEAK_OP_MS]);
    add_peak(out, summary, "peak queue", say_number(peaks[PEAK_QUEUE].value), &peaks[PEAK_QUEUE]);
    /* The table of programs says more than `total` would. */
    const bool lists_processes =
        device->type != TYPE_TOTAL || summary->programs.by_command.count == 0;
    for (size_t i = 0; lists_processes && i < device->process_count; i++) {
        buf_printf(out, "  %-13s ", i == 0 ? "processes" : "");
        text_add_visible(out, device->processes[i].name.text);
        buf_printf(out, " read %s and wrote %s\n", say_bytes(device->processes[i].read_bytes).text,
                   say_bytes(device->processes[i].write_bytes).text);
    }
    if (out->length == before)
        buf_add_text(out, known(device->requests[OP_READ]) || device->ops_s.weight > 0
                              ? "  idle\n"
                              : "  no figures\n");
    if (known(peaks[PEAK_SPACE].value))
        buf_printf(out, "  %-13s %.1f%% at most\n", "space used", peaks[PEAK_SPACE].value);
}

static void add_events(struct buf *out, const struct summary *summary)
{
    const struct timeline *timeline = &summary->timeline;
    const size_t shown = MIN(timeline->event_count, SHOWN_EVENTS);
    for (size_t i = 0; i < shown; i++) {
        buf_printf(out, "%s  %s  ", i == 0 ? "\nNotes\n" : "",
                   report_time(summary, timeline->events[i].time).text);
        text_add_visible(out, timeline->events[i].text);
        buf_add_char(out, '\n');
    }
    if (timeline->event_count > shown)
        buf_printf(out, "  and %" PRIu64 " more\n",
                   timeline->event_count - shown + timeline->events_left_out);
}

/* What an option has asked for takes the place of the details. */
static void add_host(struct buf *out, const struct summary *summary)
{
    const bool is_whole = summary->asked_sections == 0;
    struct listing devices = {0};
    add_unwell(out, summary);
    if (is_whole || summary->findings.count > 0) {
        add_findings(out, summary);
        buf_add_char(out, '\n');
    }
    report_add_span(out, summary);
    buf_add_char(out, '\n');
    for (size_t i = 0; i < (is_whole ? summary->section_count : summary->asked_sections); i++)
        section_add_text(out, &summary->sections[i]);
    if (!is_whole)
        return;
    summary_fill_listing(summary, &devices);
    for (size_t i = 0; i < devices.count; i++)
        add_device(out, summary, devices.entries[i].row);
    add_events(out, summary);
    listing_free(&devices);
}

static void add_ranking(struct buf *out, const struct summary *const *hosts, size_t count)
{
    buf_add_text(out, "Hosts, by the time lost\n");
    for (size_t i = 0; i < count; i++) {
        const bool is_healthy = host_is_healthy(hosts[i]);
        if (is_healthy && i > 0 && host_is_healthy(hosts[i - 1]))
            buf_add_text(out, ", ");
        else
            buf_add_text(out, is_healthy ? "  Healthy, with no finding: " : "  ");
        text_add_visible(out, hosts[i]->host);
        if (!is_healthy) {
            buf_add_text(out, "  ");
            host_add_line(out, hosts[i]);
        }
        buf_add_text(out, !is_healthy || i + 1 == count ? "\n" : "");
    }
}

void report_add_text(struct buf *out, const struct summary *const *hosts, size_t count)
{
    if (count > 1)
        add_ranking(out, hosts, count);
    for (size_t i = 0; i < count; i++) {
        if (count > 1) {
            buf_add_text(out, "\n== ");
            text_add_visible(out, hosts[i]->host);
            buf_add_text(out, "\n\n");
        }
        add_host(out, hosts[i]);
    }
}

static void add_json_array(struct buf *out, const char *key, const struct schema *schema,
                           const void *rows, size_t count, size_t size)
{
    struct listing listing = {0};
    columns_add_all(&listing.columns, schema);
    listing_add_array(&listing, rows, count, size);
    json_add_key(out, key);
    json_add_rows(out, &listing);
    listing_free(&listing);
}

static void add_json_findings(struct buf *out, const char *key, const struct finding *findings,
                              size_t count)
{
    json_add_key(out, key);
    buf_add_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &findings[i];
        buf_add_text(out, i > 0 ? ",{" : "{");
        json_add_finding_members(out, finding);
        if (finding->busy_count > 0)
            add_json_array(out, "programs", &program_schema, finding->busy, finding->busy_count,
                           sizeof *finding->busy);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
}

void report_add_json(struct buf *out, const struct summary *summary)
{
    static const struct column event_columns[] = {
        {COLUMN_FIELD(struct event, time, STORE_TIME, UNIT_TIME, "", 0, 0, "")},
        {COLUMN_FIELD(struct event, text, STORE_POINTER, UNIT_TEXT, "", 0, 0, "")}};
    const struct timeline *timeline = &summary->timeline;
    struct listing devices = {0};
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
    add_json_findings(out, "findings", summary->findings.all, summary->findings.count);
    add_json_findings(out, "worst_periods", summary->findings.worst, summary->findings.worst_count);
    buf_printf(out, ",\"findings_left_out\":%" PRIu64 ",\"devices\":[", summary->findings.dropped);
    columns_add_all(&devices.columns, &summary_schema);
    summary_fill_listing(summary, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const struct device_summary *device = devices.entries[i].row;
        buf_add_text(out, i > 0 ? ",{" : "{");
        json_add_members(out, &devices.columns, device);
        add_json_array(out, "processes", &process_total_schema, device->processes,
                       device->process_count, sizeof *device->processes);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
    for (size_t i = 0; i < summary->section_count; i++)
        section_add_json(out, &summary->sections[i]);
    json_add_key(out, "lost_s");
    json_add_value(out, value_of_number(host_lost_s(summary)), UNIT_MEAN);
    add_json_array(out, "notes", &(struct schema){COLUMNS_OF(event_columns)}, timeline->events,
                   timeline->event_count, sizeof(struct event));
    buf_printf(out, ",\"notes_left_out\":%" PRIu64 "}\n", timeline->events_left_out);
    listing_free(&devices);
}
