/* Where waits were not timed, the device's and the machine's counters stand in for them. */
#pragma once

#include "why/parties.h"

/* Completes the members' waits and shares, and adds members without a name for the rest. */
void stand_ins_add(struct parties *parties);
