/* Gets appended data onto the disk within seconds. A thread does the syncing, since a sync of a
 * busy disk can take long, and the writer has the next sample to see to. */
#pragma once

#include <limits.h>

#include "util/error.h"

enum { FLUSHER_FILES = 40 };

struct flusher_files {
    char names[FLUSHER_FILES][NAME_MAX + 1];
    size_t count;
};

/* It must be static, since its thread may outlive the writer. */
struct flusher {
    struct flusher_files changed, syncing;
    int directory; /* of the files that are being synced */
    int64_t due_ns;
    _Atomic bool busy;
    _Atomic int failure; /* the errno of the last sync that failed */
    bool told_failure;
};

void flusher_begin(struct flusher *flusher);
/* The file has been written. A new file needs ".", its directory, too. */
void flusher_note(struct flusher *flusher, const char *name);
/* Call it after each sample. It begins a sync if one is due. The first sync that has failed is
 * told in `notice`, as a failure of `path`. */
void flusher_tick(struct flusher *flusher, int directory, const char *path, struct error *notice);
