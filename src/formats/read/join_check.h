/* Notices what joining files can do to a run of frames: several hosts, the same samples twice, and
 * different samples of the same time. Its memory is fixed. */
#pragma once

#include "model/frame.h"
#include "util/name_map.h"

enum { MOST_HOSTS = 1000 };

/* A zeroed one is ready. */
struct survey {
    struct registry hosts;
    struct host_spans *current; /* a frame that names no host is of the last one that was named */
    uint8_t *seen;              /* a Bloom filter of all frames */
    uint32_t named_hosts;
    uint64_t repeats, overlaps;
    uint64_t variants; /* overlaps that have another sample's very time, but other contents */
};

/* True if the frame has come before. */
bool survey_take(struct survey *survey, const struct frame *frame);
/* That of the last frame; "" if none has been named. */
const char *survey_host(const struct survey *survey);
/* True if the samples that overlap are the same ones with other rows or columns. */
bool survey_found_extract(const struct survey *survey);
/* Adds a line for each thing that a user should know. */
void survey_add_warnings(const struct survey *survey, bool drops_repeats, struct buf *out);
void survey_free(struct survey *survey);
