/* A recording's frames: the files of each segment, joined by their times. Only the segments between
 * --from and --to are opened, and of those only the tables that are needed. */
#pragma once

#include "store/source_options.h"

struct recording_reader;

/* NULL on failure. The path, the options and the warnings must outlive it. */
struct recording_reader *recording_reader_open(const char *path,
                                               const struct source_options *options,
                                               struct buf *warnings, struct error *error);
/* False at the end. */
bool recording_reader_next(struct recording_reader *recording, struct frame *frame);
/* The next frame is the first of the segment that holds the time. */
void recording_reader_seek(struct recording_reader *recording, int64_t ns);
/* Its first and last sample, whatever --from and --to say; false if none can be read. */
bool recording_reader_span(const struct recording_reader *recording, struct timestamp *first,
                           struct timestamp *last);
void recording_reader_close(struct recording_reader *recording);
