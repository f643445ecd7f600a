/* Makes the tables of a finished summary. To add one, write a function that fills a section. */
#pragma once

#include "report/summary.h"

/* `before` is the host in the period of --versus, or NULL if it has no samples there. */
void sections_fill(struct summary *summary, const struct summary *before, bool with_versus,
                   bool with_sizing);
