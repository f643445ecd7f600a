/* A probe's result as text, CSV or JSON. */
#pragma once

#include "model/probe_result.h"
#include "util/buf.h"

/* `old` is an earlier run to compare with, or NULL. */
void probe_add_text(struct buf *out, const struct probe_result *result,
                    const struct probe_result *old, bool unicode);
void probe_add_csv(struct buf *out, const struct probe_result *result,
                   const struct probe_result *old);
void probe_add_json(struct buf *out, const struct probe_result *result,
                    const struct probe_result *old);
/* While a long step goes on: its speed so far, as a line of little bars. Nothing for other probes.
 */
void probe_add_speed_line(struct buf *out, const struct probe_result *result, bool unicode);
