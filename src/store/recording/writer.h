/* Appends frames to a recording. Every call can block on its disk, so it is used in a worker.
 *
 * A sample's disks are written last, and `total` is their last row: that row says that the sample
 * is whole in every file. */
#pragma once

#include "model/selection.h"
#include "store/recording/folder.h"
#include "util/flusher.h"

struct recording_writer {
    struct folder folder;
    const struct selection *selection; /* NULL to keep every row */
    struct flusher *flusher;           /* is told of each file that is written; may be NULL */

    int64_t start_ns, last_ns; /* of the open segment; 0 if there is none */
    uint64_t bytes;
    struct series_file {
        int fd;
        off_t size;
        struct buf text;
    } files[MOST_TABLES];
    bool wants_upkeep; /* a segment has been closed; for the caller to clear */
    struct frame kept;
    struct listing listing;
};

/* The folder, as a closed one, and the selection are set, and the rest is zeroed. Close it either
 * way.
 */
bool recording_open(struct recording_writer *writer, struct error *error);
/* On failure the files are left as they were. */
bool recording_append(struct recording_writer *writer, const struct frame *frame,
                      struct error *error);
/* Adds the fresh tables, but the disks, to the last sample, whose time the frame has. */
bool recording_amend(struct recording_writer *writer, const struct frame *frame,
                     struct error *error);
/* The next sample begins a new segment. */
void recording_end_segment(struct recording_writer *writer);
void recording_close(struct recording_writer *writer);
