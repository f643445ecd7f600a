/* A summary as text, as JSON, or as one self-contained page. */
#pragma once

#include "model/summary.h"
#include "util/buf.h"

void report_add_text(struct buf *out, const struct summary *summary);
void report_add_json(struct buf *out, const struct summary *summary);
/* The summary must have been made with charts. */
void report_add_html(struct buf *out, const struct summary *summary);

/* The line that says what the report covers. */
void report_add_span(struct buf *out, const struct summary *summary);
