/* Says who waits, behind whom, and what to do about the culprit. */
#pragma once

#include "why/cast.h"

/* "db[5] spends 78% of its working time waiting for syncs of /srv/wal on sdb (/srv)". */
void say_wait(const struct cast *cast);
/* For a cast that has culprits. */
void say_harm(const struct cast *cast);
