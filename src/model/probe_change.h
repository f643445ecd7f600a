/* How a probe's result differs from an earlier one, and whether that is more than noise. */
#pragma once

#include "model/probe_result.h"

/* The earlier row of the same step, or NULL. */
const struct probe_row *probe_result_find_row(const struct probe_result *old,
                                              const struct probe_row *row);
/* "faster", "slower", or "noise" if the change is inside the spread; NULL if there is no telling.
 */
const char *probe_row_change_word(const struct probe_row *row, const struct probe_row *before);
double probe_row_change_pct(const struct probe_row *row, const struct probe_row *before);

struct figure_change {
    double pct;
    const char *word; /* as for a row, or "higher" or "lower" for what is no speed or time */
};

/* Of a figure of the result's summary. */
struct figure_change probe_figure_change(const struct probe_result *result,
                                         const struct probe_result *old,
                                         const struct probe_figure *figure);
