/* Keeps a recording from filling its filesystem. When room is short, the recording gets a ceiling:
 * the size that it has then. New samples so take the place of the oldest, and no more of its past
 * goes than that, however much another program goes on to take. */
#pragma once

#include "store/recording/folder.h"

struct room {
    double free_bytes;
    int64_t over_quota_until_ns;
};

/* Sets or lifts the folder's ceiling. `refused`: a write has just failed for want of space. True if
 * room has become short with this call. */
bool room_check(struct room *room, struct folder *folder, bool refused);
