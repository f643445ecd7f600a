/* The line above the keys: a finding if there is one, and else what `w` would say first. */
#pragma once

#include "ui/state/shown.h"

enum { KEPT_CAUSES = 4 };

struct verdict_cause {
    enum kind kind;
    char device[DEVICE_NAME_MAX], culprit[64], text[800], brief[320];
};

/* The causes that `w` would give, kept for a few seconds. A zeroed one has them found anew. */
struct verdict {
    int64_t time_ns;
    double seconds;
    size_t count;
    struct verdict_cause causes[KEPT_CAUSES];
};

/* Of several causes, it prefers one on the device. */
void verdict_line_draw(struct verdict *verdict, const struct shown *shown, struct area line,
                       const char *device);
