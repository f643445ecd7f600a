/* The heaviest periods of load that were no finding, for a report. */
#pragma once

#include "why/finding.h"

enum { WORST_PERIODS = 3 };

/* Takes the period over, and keeps it if it is among those with most waiting. */
void worst_periods_offer(struct finding worst[WORST_PERIODS], size_t *count, struct finding period);
