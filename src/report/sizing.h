/* report --sizing: what each device's load needs of a volume. */
#pragma once

#include "report/summary.h"

void sizing_fill(struct section *section, const struct summary *summary);
