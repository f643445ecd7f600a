/* Frames from a log, a capture or a paste, whichever a file turns out to be, or from a recording's
 * folder.
 */
#pragma once

#include <limits.h>

#include "model/tables/disks.h"
#include "store/lines.h"
#include "store/source_options.h"

/* Where a frame begins, so that reading can start there again. */
struct source_position {
    struct line_position line, header;
};

struct source {
    struct lines lines;
    struct source_options options;
    const struct source_kind *kind;
    void *reader;
    struct paste *paste;        /* what the first lines said, until the kind is known */
    struct column_list columns; /* a log's own, in its order */
    struct frame frame;
    /* Of the frame before, to tell a file that was sorted: */
    struct {
        int64_t ns;
        char first_device[DEVICE_NAME_MAX];
        bool whole, went_back;
    } previous;
    struct buf warnings; /* a line for each */
};

struct source_kind {
    /* Takes the file if the current line begins this kind. Setting the error refuses the file. */
    bool (*recognise)(struct source *source, struct error *error);
    enum next (*next)(struct source *source, struct error *error);
    struct source_position (*tell)(const struct source *source);
    bool (*seek)(struct source *source, struct source_position position, struct error *error);
    void (*close)(struct source *source);
    /* A recording has this in place of the first, `tell` and `seek`: the next frame is the first of
     * the segment that holds the time. */
    void (*seek_time)(struct source *source, int64_t ns);
};

extern const struct source_kind source_kind_log, source_kind_capture, source_kind_paste,
    source_kind_recording;
/* The times of its first and last sample, whatever --from and --to say; false if none can be read.
 */
bool recording_source_span(struct source *source, struct timestamp *begins, struct timestamp *ends);
bool source_is_folder(const char *path);
/* Adds a line for each. */
void source_add_warnings(const struct source *source, struct buf *out);

/* "-" is stdin. Close the source whether or not this succeeds. */
bool source_open(struct source *source, const char *path, struct source_options options,
                 struct error *error);
/* For a descriptor on a plain file, which stays the caller's. */
bool source_open_seekable(struct source *source, int fd, const char *name,
                          struct source_options options, struct error *error);
/* Fills source->frame. */
enum next source_next(struct source *source, struct error *error);
struct source_position source_tell(const struct source *source);
bool source_seek(struct source *source, struct source_position position, struct error *error);
void source_close(struct source *source);
bool source_looks_like_a_row(const char *line);
