/* Learns from the service's recording how each device has behaved. A worker reads it, since it may
 * be on the disk that is in trouble. */
#pragma once

#include "loop/monitor.h"

/* A zeroed one has not asked. */
struct recorded_past {
    struct worker worker;
    struct monitor *monitor;
    const char *trouble; /* why a recording that is there was of no use; or NULL */
};

/* Each device's model goes into the monitor's next sample, as a note. */
void recorded_past_ask(struct recorded_past *past, struct monitor *monitor);
void recorded_past_watch(struct recorded_past *past, struct poller *poller);
void recorded_past_close(struct recorded_past *past);
