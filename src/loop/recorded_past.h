/* Learns from the service's recording how each device has behaved. A worker reads it, since it may
 * be on the disk that is in trouble. */
#pragma once

#include "util/poller.h"
#include "why/findings.h"

/* A zeroed one has not asked. */
struct recorded_past {
    struct worker worker;
    struct findings *findings;
    const char *trouble; /* why a recording that is there was of no use; or NULL */
};

/* The findings get the baselines when they come. */
void recorded_past_ask(struct recorded_past *past, struct findings *findings);
void recorded_past_watch(struct recorded_past *past, struct poller *poller);
void recorded_past_close(struct recorded_past *past);
