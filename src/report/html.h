/* What the parts of the report's page share. report_html.c puts them together, with page.css and
 * page.js. */
#pragma once

#include "report/report.h"

/* So many items of a long list are in view, and the rest are a click away. */
enum { UNFOLDED_ITEMS = 12, MOST_ITEMS = 300 };

/* One host's part of the page. The ids in it end with the summary's place, and then an index. */
struct html_host {
    const struct summary *summary;
    size_t room_bytes; /* its share of the page */
    struct listing
        devices;     /* `total`, those with findings, and then by the bytes that they moved */
    size_t charted;  /* so many of the first have charts */
    bool *is_listed; /* for each finding: the list has room for it */
    /* Whose each finding is, and after them each worst period; NULL for a device that is left out.
     */
    const struct device_summary **owners;
};

/* html_host.c */

void html_host_init(struct html_host *host, const struct summary *summary, size_t room_bytes);
/* The findings and the worst periods are numbered as one list. */
size_t html_period_count(const struct html_host *host);
const struct finding *html_period_at(const struct html_host *host, size_t index);
bool html_is_finding(const struct html_host *host, size_t index);
/* What marks it in the list and on the charts: a number for a finding, else a letter. */
struct phrase html_period_label(const struct html_host *host, size_t index);
/* The device's index; `charted` if it has no charts. */
size_t html_chart_index(const struct html_host *host, const struct device_summary *device);
void html_host_free(struct html_host *host);

/* html_text.c: text from a log reaches the page only through these. */

void html_add_text(struct buf *out, const char *text);
/* What is over a line's length goes from the middle. */
void html_add_short_text(struct buf *out, const char *text);

/* html_lists.c */

void html_add_health(struct buf *out, const struct html_host *host);
/* With the worst periods. */
void html_add_findings(struct buf *out, const struct html_host *host);
void html_add_notes(struct buf *out, const struct html_host *host);

/* html_tables.c */

void html_add_device_table(struct buf *out, const struct html_host *host);
void html_add_section(struct buf *out, const struct summary *summary,
                      const struct section *section);
void html_add_processes(struct buf *out, const struct device_summary *device);

/* html_axis.c */

/* The time of a host's charts, in points that each join `step` slots of the timeline. */
struct html_axis {
    const struct timeline *timeline;
    size_t first_slot, slots, step, points;
    double origin_ns, point_ns;
};

struct html_axis html_axis_of(const struct timeline *timeline, size_t step);
/* The notes' marks, which all devices of the host refer to. */
void html_add_note_marks(struct buf *out, const struct html_host *host,
                         const struct html_axis *axis);
/* What lies behind a device's charts: the times, the notes, and its own findings. */
void html_add_backdrop(struct buf *out, const struct html_host *host, const struct html_axis *axis,
                       const struct device_summary *device);

/* html_charts.c */

/* With as much detail as fits into so many bytes. */
void html_add_charts(struct buf *out, const struct html_host *host, size_t room_bytes);
