/* A recording's folder, as those who change it see it. Every call can block on its disk. */
#pragma once

#include "store/recording/segments.h"

#define RECORDING_FILE_MODE 0600

/* Whichever is reached first. */
struct keep {
    int64_t age_ns;
    uint64_t bytes;
};

struct folder {
    const char *path;
    const struct recorded_tables *tables;
    struct keep keep;
    int directory, marker;
};

/* One of each may work in a folder at a time. */
enum folder_role { ROLE_WRITER, ROLE_UPKEEP };

/* The first three fields are set. A writer makes the folder if need be, and is refused if there is
 * another; upkeep waits for its turn. Close it either way. */
bool folder_open(struct folder *folder, enum folder_role role, struct error *error);
/* How large a segment's files may grow together, and how long it may last. */
uint64_t folder_segment_bytes(const struct folder *folder);
int64_t folder_segment_ns(const struct folder *folder);
void folder_close(struct folder *folder);
