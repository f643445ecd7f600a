/* Notices what joining files can do to a run of frames: several hosts, the same samples twice, and
 * different samples of the same time. Its memory is fixed. */
#pragma once

#include "model/tables/disks.h"
#include "util/name_map.h"

enum { MOST_HOSTS = 1000 };

/* A zeroed one is ready. */
struct join_check {
    struct name_map hosts;
    struct host_spans *current; /* a frame that names no host is of the last one that was named */
    uint8_t *seen;              /* a Bloom filter of all frames */
    uint32_t named_hosts;
    uint64_t repeats, overlaps;
    uint64_t variants; /* overlaps that have another sample's very time, but other contents */
};

/* True if the frame has come before. */
bool join_check_take(struct join_check *joins, const struct frame *frame);
/* That of the last frame; "" if none has been named. */
const char *join_check_host(const struct join_check *joins);
/* True if the samples that overlap are the same ones with other rows or columns. */
bool join_check_found_extract(const struct join_check *joins);
/* Adds a line for each thing that a user should know. */
void join_check_add_warnings(const struct join_check *joins, bool drops_repeats, struct buf *out);
void join_check_free(struct join_check *joins);
