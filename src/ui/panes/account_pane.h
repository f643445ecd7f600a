/* One program's account: where its time went, whom it waits for, and what would help. */
#pragma once

#include "ui/state/waiting.h"

void account_pane_draw(const struct shown *shown, struct area area, const struct waiting *waiting,
                       const char *program);
