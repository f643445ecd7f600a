/* The machine's figures: those whose columns name a source. procps would give 0 for a counter that
 * it lacks, and its older library adds the slab to the cache. */
#pragma once

#include "collect/sysroot.h"
#include "model/snapshot.h"
#include "util/buf.h"

struct host {
    int files[HOST_FIGURES]; /* by the first figure that names the path; -1 for the others */
    char name[80];
    struct buf text;
};

void host_open(struct host *host, const struct sysroot *root);
/* Fills in what can be read; the rest stays unknown. */
void host_read(struct host *host, struct snapshot *snapshot);
void host_close(struct host *host);

/* Sets the figures whose source is that path. */
void host_parse(const char *path, const char *text, double page_kib, struct host_figures *figures);
