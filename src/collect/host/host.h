/* Memory, cache flows, I/O pressure and the ZFS ARC. vmstat is parsed here because libproc2's
 * reader lacks the refault counter and gives 0 for it. */
#pragma once

#include "collect/sysroot.h"
#include "model/snapshot.h"
#include "util/buf.h"

struct host {
    int vmstat, pressure, arcstats; /* -1 if absent */
    struct meminfo_info *meminfo;   /* NULL under a sysroot */
    double page_kib;
    char name[80];
    struct buf text;
};

void host_open(struct host *host, const struct sysroot *root);
/* Fills in what can be read; the rest stays unknown. */
void host_read(struct host *host, struct snapshot *snapshot);
void host_close(struct host *host);

void host_parse_vmstat(const char *text, double page_kib, struct snapshot *snapshot);
void host_parse_pressure(const char *text, struct snapshot *snapshot);
void host_parse_arcstats(const char *text, struct snapshot *snapshot);
