/* --compare: reads a probe's CSV, and sets a new result beside it. */
#pragma once

#include "model/probe_result.h"
#include "store/lines.h"

/* Fills a zeroed result with the rows, and its summary with every other column. The CSV must be
 * that of the probe named. */
bool compare_load(const char *path, const char *probe, struct probe_result *old,
                  struct error *error);
/* Warns of each difference in the set-up, and leaves only the summary's keys in old->summary. */
void compare_setups(struct probe_result *result, struct probe_result *old);
void compare_add_text(struct buf *out, const struct probe_result *result,
                      const struct probe_result *old);
