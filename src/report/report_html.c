/* The report as one page that loads nothing. It is whole without its script, which adds the values
 * under the pointer and the zoom. */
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

static void add_head(struct buf *out, const struct summary *summaries, size_t count)
{
    buf_printf(out,
               "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
               "style-src 'unsafe-inline'; script-src 'sha256-%s'; base-uri 'none'\">\n"
               "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<title>dmon report",
               script_hash);
    if (count == 1 && summaries->host[0] != '\0') {
        buf_add_text(out, ": ");
        html_add_text(out, summaries->host);
    }
    buf_add_text(out, "</title>\n<style>");
    buf_add(out, style, sizeof style);
    buf_add_text(out, "</style></head><body>\n");
}

static void add_host_links(struct buf *out, const struct summary *summaries, size_t count)
{
    buf_add_text(out, "<nav aria-label=\"Hosts\">Hosts:");
    for (size_t i = 0; i < count; i++) {
        buf_printf(out, " <a href=\"#host-%zu\">", summaries[i].place);
        html_add_text(out, summaries[i].host);
        buf_add_text(out, "</a>");
    }
    buf_add_text(out, "</nav>\n");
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
    add_link(out, summary, "programs", "Programs", summary->program_count);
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
    html_add_device_table(out, &host);
    html_add_programs(out, summary);
    html_add_notes(out, &host);
    html_add_charts(out, &host, end_bytes - MIN(out->length, end_bytes));
    buf_add_text(out, "</article>\n");
    html_host_free(&host);
}

void report_add_html(struct buf *out, const struct summary *summaries, size_t count)
{
    add_head(out, summaries, count);
    if (count > 1)
        add_host_links(out, summaries, count);
    for (size_t i = 0; i < count; i++)
        add_host(out, &summaries[i], MAX(PAGE_ROOM_BYTES / count, LEAST_ROOM_BYTES));
    buf_add_text(out, "<script>");
    buf_add(out, script, sizeof script);
    buf_add_text(out, "</script>\n</body></html>\n");
}
