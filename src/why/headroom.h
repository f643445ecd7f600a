/* Whether a device has more to give, from what added reads did to its total. */
#pragma once

#include "why/load.h"

struct headroom {
    enum { HEADROOM_UNTRIED, HEADROOM_UNCLEAR, HEADROOM_NONE, HEADROOM_SOME } found;
    char device[DEVICE_NAME_MAX];
    char evidence[320];
};

struct headroom_trial {
    struct load before, during;               /* the device's totals */
    double depth, reads_s, read_kib, read_ms; /* of the reads that were added */
};

void headroom_judge(struct headroom *headroom, const char *device,
                    const struct headroom_trial *trial);
/* As a note has it: "DEVICE FOUND EVIDENCE". */
void headroom_add_text(struct buf *out, const struct headroom *headroom);
void headroom_from_text(struct headroom *headroom, const char *text);
