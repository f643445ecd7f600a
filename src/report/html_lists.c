/* The page's lists: health, findings, worst periods and notes. Each ends when it has used its share
 * of the room, and says how much it leaves out. */
#include <inttypes.h>

#include "report/html.h"

enum { HEALTH_ROOM_PCT = 4, NOTES_ROOM_PCT = 10 };

struct list {
    struct buf *out;
    const char *style;
    size_t end_bytes, count;
};

static struct list open_list(struct buf *out, const char *style, size_t room_bytes)
{
    buf_printf(out, "<ul class=\"%s\">\n", style);
    return (struct list){out, style, out->length + room_bytes, 0};
}

/* False if there is no room for another. */
static bool begin_item(struct list *list)
{
    if (list->count == MOST_ITEMS || list->out->length >= list->end_bytes)
        return false;
    if (list->count++ == UNFOLDED_ITEMS)
        buf_printf(list->out,
                   "</ul><details><summary>The rest of the list</summary><ul class=\"%s\">\n",
                   list->style);
    return true;
}

static void close_list(const struct list *list, uint64_t whole_count)
{
    buf_add_text(list->out, list->count > UNFOLDED_ITEMS ? "</ul></details>\n" : "</ul>\n");
    if (whole_count > list->count)
        buf_printf(list->out,
                   "<p class=\"remark\">%zu are listed, and %" PRIu64 " more are not; choose a "
                   "shorter time with --from and --to.</p>\n",
                   list->count, whole_count - list->count);
}

void html_add_health(struct buf *out, const struct html_host *host)
{
    const struct summary *summary = host->summary;
    struct buf line = {0};
    size_t unwell = 0;
    if (!summary_has_unwell(summary))
        return;
    buf_add_text(out, "<h2>Health</h2>\n");
    struct list list = open_list(out, "health", host->room_bytes / 100 * HEALTH_ROOM_PCT);
    for (size_t i = 0; i < summary->devices.count; i++) {
        line.length = 0;
        report_add_health(&line, summary, name_map_at(&summary->devices, i));
        unwell += line.length > 0;
        if (line.length > 0 && begin_item(&list)) {
            buf_add_text(out, "<li>");
            html_add_text(out, buf_text(&line));
        }
    }
    close_list(&list, unwell);
    buf_free(&line);
}

/* A device without charts has no flag to go to, so the first charts stand in for its own. */
static void add_chart_link(struct buf *out, const struct html_host *host, size_t index)
{
    const size_t place = host->summary->place;
    if (html_chart_index(host, host->owners[index]) < host->charted)
        buf_printf(out, "<a class=\"show\" href=\"#flag-%zu-%zu\">Show in its charts</a>", place,
                   index);
    else if (host->charted > 0)
        buf_printf(out, "<a class=\"show\" href=\"#device-%zu-0\">Not charted; see that time</a>",
                   place);
}

static void add_command(struct buf *out, const char *purpose, const char *command)
{
    if (command == NULL)
        return;
    buf_printf(out, "<p>%s:</p><pre>", purpose);
    html_add_text(out, command);
    buf_add_text(out, "</pre>");
}

static void add_period(struct buf *out, const struct html_host *host, size_t index)
{
    const struct finding *finding = html_period_at(host, index);
    struct buf busy = {0};
    buf_printf(out,
               "<li id=\"period-%zu-%zu\" data-from=\"%" PRId64 "\" data-to=\"%" PRId64 "\">"
               "<div><span class=\"label\">%s</span> <b>%s on ",
               host->summary->place, index, timestamp_ms(finding->start),
               timestamp_ms(finding->end), html_period_label(host, index).text,
               kind_words[finding->kind]);
    html_add_text(out, finding->device);
    buf_printf(out, "</b> <time>%s to %s (%s)</time> ",
               report_time(host->summary, finding->start).text,
               report_end_time(host->summary, finding).text,
               say_seconds(seconds_of(finding->end.ns - finding->start.ns)).text);
    add_chart_link(out, host, index);
    buf_add_text(out, "</div><p>");
    html_add_text(out, finding->text);
    add_command(out, finding->purpose, finding->command);
    add_command(out, "To undo that", finding->undo);
    report_add_busy(&busy, finding);
    if (busy.length > 0) {
        buf_add_text(out, "<p class=\"busy\">");
        html_add_text(out, buf_text(&busy));
    }
    buf_add_char(out, '\n');
    buf_free(&busy);
}

static void add_worst(struct buf *out, const struct html_host *host)
{
    const struct findings *findings = &host->summary->findings;
    const char *title = report_worst_title(host->summary);
    if (findings->worst_count == 0) {
        if (title != NULL)
            buf_printf(out, "<p>%s</p>\n", title);
        return;
    }
    buf_printf(out, "<h2>%s</h2>\n<ul class=\"periods worst\">\n", title);
    for (size_t i = findings->count; i < html_period_count(host); i++)
        add_period(out, host, i);
    buf_add_text(out, "</ul>\n");
}

void html_add_findings(struct buf *out, const struct html_host *host)
{
    const struct findings *findings = &host->summary->findings;
    buf_printf(out, "<h2 id=\"findings-%zu\">%s</h2>\n", host->summary->place,
               report_findings_title(host->summary));
    if (findings->count > 0) {
        struct list list = open_list(out, "periods", host->room_bytes);
        for (size_t i = 0; i < findings->count; i++)
            if (host->is_listed[i] && begin_item(&list))
                add_period(out, host, i);
        close_list(&list, findings->count + findings->dropped);
    }
    add_worst(out, host);
}

void html_add_notes(struct buf *out, const struct html_host *host)
{
    const struct timeline *timeline = &host->summary->timeline;
    if (timeline->event_count == 0)
        return;
    buf_printf(out, "<h2 id=\"notes-%zu\">Notes</h2>\n", host->summary->place);
    struct list list = open_list(out, "notes", host->room_bytes / 100 * NOTES_ROOM_PCT);
    /* Long notes may take half of the room, so that the later ones are still listed. */
    const size_t whole_until_bytes = (out->length + list.end_bytes) / 2;
    for (size_t i = 0; i < timeline->event_count && begin_item(&list); i++) {
        const struct event *event = &timeline->events[i];
        buf_printf(out, "<li data-at=\"%" PRId64 "\"><time>%s</time> ", timestamp_ms(event->time),
                   report_time(host->summary, event->time).text);
        if (out->length < whole_until_bytes)
            html_add_text(out, event->text);
        else
            html_add_short_text(out, event->text);
    }
    close_list(&list, timeline->event_count + timeline->events_left_out);
}
