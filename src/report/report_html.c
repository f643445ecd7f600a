/* The report as one page that loads nothing. It is whole without its script, which adds the values
 * under the pointer and the zoom. */
#include "report/hosts.h"
#include "report/html.h"

/* The hosts share the page, which stays under 2 MB until there are too many to get the least. */
enum { PAGE_ROOM_BYTES = 1900000, LEAST_ROOM_BYTES = 60000 };

static const unsigned char style[] = {
#include "page.css.inc"
};

static const unsigned char script[] = {
#include "page.js.inc"
};

static const char script_hash[] = {
#include "page_hash.inc"
};

static void add_head(struct buf *out, const struct summary *first, size_t count)
{
    buf_printf(out,
               "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
               "style-src 'unsafe-inline'; script-src 'sha256-%s'; base-uri 'none'\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<title>dmon report",
               script_hash);
    if (count == 1 && first->host[0] != '\0') {
        buf_add_text(out, ": ");
        html_add_text(out, first->host);
    }
    buf_add_text(out, "</title>\n<style>");
    buf_add(out, style, sizeof style);
    buf_add_text(out, "</style></head><body>\n");
}

static void add_ranking(struct buf *out, const struct summary *const *hosts, size_t count)
{
    struct buf line = {0};
    buf_add_text(out, "<h1>Hosts, by the time lost</h1><ul class=\"hosts\">");
    for (size_t i = 0; i < count; i++) {
        const bool is_healthy = host_is_healthy(hosts[i]);
        if (is_healthy && i > 0 && host_is_healthy(hosts[i - 1]))
            buf_add_text(out, ", ");
        else
            buf_add_text(out, is_healthy ? "\n<li>Healthy, with no finding: " : "\n<li>");
        buf_printf(out, "<a href=\"#host-%zu\">", hosts[i]->place);
        html_add_text(out, hosts[i]->host);
        buf_add_text(out, is_healthy ? "</a>" : "</a> ");
        line.length = 0;
        if (!is_healthy)
            host_add_line(&line, hosts[i]);
        html_add_text(out, buf_text(&line));
    }
    buf_add_text(out, "</ul>\n");
    buf_free(&line);
}

static void add_link(struct buf *out, const struct summary *summary, const char *id,
                     const char *title, uint64_t count)
{
    if (count > 0)
        buf_printf(out, "<a href=\"#%s-%zu\">%s <b>%s</b></a> ", id, summary->place, title,
                   say_id((double)count).text);
}

static void add_header(struct buf *out, const struct html_host *host)
{
    const struct summary *summary = host->summary;
    struct buf span = {0};
    report_add_span(&span, summary);
    buf_add_text(out, "<header><h1>dmon report</h1><p>");
    html_add_text(out, buf_text(&span));
    buf_add_text(out, "</p><nav>");
    add_link(out, summary, "findings", "Findings",
             summary->findings.count + summary->findings.dropped);
    add_link(out, summary, "devices", "Devices", host->devices.count);
    for (size_t i = 0; i < summary->section_count; i++)
        add_link(out, summary, summary->sections[i].key, summary->sections[i].title,
                 summary->sections[i].table.count);
    add_link(out, summary, "notes", "Notes",
             summary->timeline.event_count + summary->timeline.events_left_out);
    add_link(out, summary, "charts", "Charts", host->charted);
    buf_add_text(out, "</nav></header>\n");
    buf_free(&span);
}

/* The charts come last, and get the room that the rest has left. */
static void add_host(struct buf *out, const struct summary *summary, size_t room_bytes)
{
    const size_t end_bytes = out->length + room_bytes;
    struct html_host host;
    html_host_init(&host, summary, room_bytes);
    buf_printf(out, "<article id=\"host-%zu\">\n", summary->place);
    add_header(out, &host);
    html_add_health(out, &host);
    html_add_findings(out, &host);
    for (size_t i = 0; i < summary->section_count; i++) {
        if (i == summary->asked_sections)
            html_add_device_table(out, &host);
        html_add_section(out, summary, &summary->sections[i]);
    }
    html_add_notes(out, &host);
    html_add_charts(out, &host, end_bytes - MIN(out->length, end_bytes));
    buf_add_text(out, "</article>\n");
    html_host_free(&host);
}

void report_add_html(struct buf *out, const struct summary *const *hosts, size_t count)
{
    add_head(out, hosts[0], count);
    if (count > 1)
        add_ranking(out, hosts, count);
    for (size_t i = 0; i < count; i++)
        add_host(out, hosts[i], MAX(PAGE_ROOM_BYTES / count, LEAST_ROOM_BYTES));
    buf_add_text(out, "<script>");
    buf_add(out, script, sizeof script);
    buf_add_text(out, "</script>\n</body></html>\n");
}
