/* A condition on a figure of a probe's summary, such as p99_us<10000. */
#pragma once

#include "model/probe_result.h"

enum { MOST_REQUIREMENTS = 32 };

struct requirement {
    const char *text; /* as it was given */
    char key[PROBE_WORD];
    bool is_upper_bound;
    double bound;
};

struct requirements {
    struct requirement at[MOST_REQUIREMENTS];
    size_t count;
};

/* Keeps a pointer to the text. */
bool requirement_parse(const char *text, struct requirement *requirement);
/* An unknown or untrusted figure never meets one. If it is not met, `why` says what was found. */
bool requirement_is_met(const struct requirement *requirement, const struct probe_result *result,
                        char *why, size_t size);
