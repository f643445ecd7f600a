/* How much of a recording to keep, as --keep says it and as the folder remembers it. */
#pragma once

#include "util/base.h"

/* Whichever limit is reached first. A zeroed one has none. */
struct keep {
    int64_t age_ns; /* 0 for no limit */
    uint64_t bytes; /* 0 for no limit */
    char text[64];  /* as it was given; "" if nobody has chosen */
};

/* "30d", "2G", "30d,2G" or "all". False, and zeroed, if it is none of these. */
bool keep_parse(const char *text, struct keep *keep);
