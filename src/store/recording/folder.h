/* A recording's folder, as those who change it see it. Every call can block on its disk. */
#pragma once

#include "store/recording/keep.h"
#include "store/recording/segments.h"

#define RECORDING_FILE_MODE 0600

struct folder {
    const char *path;
    const struct recorded_tables *tables;
    struct keep keep;
    int directory, marker;
    uint64_t ceiling_bytes; /* while room is short; else 0 */
    /* The latest segments that this writer has closed, in that order. Their names cannot tell
     * their order or age, since the clock may have been set. */
    struct own_segment {
        int64_t start_ns;
        int64_t closed_ns; /* by CLOCK_BOOTTIME */
    } * own;
    size_t own_count, own_capacity;
};

/* One of each may work in a folder at a time. */
enum folder_role { ROLE_WRITER, ROLE_UPKEEP };

/* The first three fields are set. A writer makes the folder if need be, and is refused if there is
 * another; upkeep waits for its turn. A writer's `keep` is remembered, or if it has none, recalled.
 * Close it either way. */
bool folder_open(struct folder *folder, enum folder_role role, struct error *error);
/* How large a segment's files may grow together, and how long it may last. */
uint64_t folder_segment_bytes(const struct folder *folder);
int64_t folder_segment_ns(const struct folder *folder);
/* How large the closed segments may be together. */
uint64_t folder_closed_bytes(const struct folder *folder);
/* What the segment takes on the disk. */
uint64_t folder_bytes_of(const struct folder *folder, const struct segment *segment);
void folder_close(struct folder *folder);
