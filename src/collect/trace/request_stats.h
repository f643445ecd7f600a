/* Makes the tables of requests and of their owners. Each empties its maps, and is false if one
 * could not be read. */
#pragma once

#include "collect/trace/sample.h"

bool request_stats_take(struct trace_sample *sample);
/* The sample's ledger has its credits by now. It gives the traced threads their requests too. */
bool owner_stats_take(struct trace_sample *sample);
