/* A probe's result, beside that of the run before. */
#pragma once

#include "ui/state/shown.h"
#include "ui/widgets/cursor.h"

/* For an offer that has a result. `rows` may be NULL. */
void probe_result_draw(const struct shown *shown, struct area area, const struct probe_offer *offer,
                       struct cursor *rows);
