/* Keeps a Prometheus text file current. A worker replaces the file; while it is busy, only the
 * newest contents wait for it. */
#pragma once

#include "util/poller.h"

/* A zeroed one is closed; setting the path opens it. */
struct exporter {
    const char *path;
    struct worker worker;
    struct buf text; /* for the caller to fill */
    bool busy, waiting, ever_written, failing;
    int64_t busy_since_ns;
    struct error failure;
};

/* Sends `text` on its way. */
void exporter_publish(struct exporter *exporter);
void exporter_watch(struct exporter *exporter, struct poller *poller);
/* What is wrong with the file now, or NULL. */
const char *exporter_trouble(struct exporter *exporter);
/* Waits a moment for the last contents. A `patient` caller, for whom no person is waiting, waits
 * longer for a file that has never been written. False if they could not be written. */
bool exporter_close(struct exporter *exporter, bool patient, struct error *error);
