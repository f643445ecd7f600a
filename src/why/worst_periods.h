/* Keeps the heaviest periods of load that were no finding, for a report. */
#pragma once

#include "why/tracked.h"

void worst_periods_offer(struct findings *findings, struct tracked *tracked);
