/* A summary as text, as JSON, or as one self-contained page. */
#pragma once

#include "report/summary.h"
#include "util/buf.h"

/* The hosts are ranked; see hosts.h. */
void report_add_text(struct buf *out, const struct summary *const *hosts, size_t count);
void report_add_json(struct buf *out, const struct summary *summary);
/* They must have been made with charts. */
void report_add_html(struct buf *out, const struct summary *const *hosts, size_t count);

/* With its offset if the report has several, as across the end of summer time. */
struct phrase report_time(const struct summary *summary, struct timestamp time);
/* Without the date if it is that of the start. */
struct phrase report_end_time(const struct summary *summary, const struct finding *finding);
/* Its label, and whatever else it takes to tell it from the others. */
void report_add_identity(struct buf *out, const struct device_summary *device);
/* What was wrong with it, and from when, as a sentence; nothing if it was never unwell. */
void report_add_health(struct buf *out, const struct summary *summary,
                       const struct device_summary *device);
/* The line that says what the report covers. */
void report_add_span(struct buf *out, const struct summary *summary);
/* Who was busy during it, as a sentence; nothing if that is unknown. */
void report_add_busy(struct buf *out, const struct finding *finding);
/* The heading of its findings. */
const char *report_findings_title(const struct summary *summary);
/* That of its worst periods, or a sentence in their place; NULL for nothing. */
const char *report_worst_title(const struct summary *summary);
