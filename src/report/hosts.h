/* Which of many hosts to look at first. */
#pragma once

#include "report/summary.h"

/* Orders them by the time that was lost to their findings. Those with none come last. */
void hosts_rank(struct summary **hosts, size_t count);
bool host_is_healthy(const struct summary *host);
/* What follows its name: the time lost, and its worst finding. */
void host_add_line(struct buf *out, const struct summary *host);
double host_lost_s(const struct summary *host);
