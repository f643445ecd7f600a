/* A process's user, name and parent, from procps. The build chooses procps_4.c or, where
 * procps is older than 4.0, procps_3.c. */
#pragma once

#include "util/error.h"

/* Its texts last until the reader's next call. */
struct process_identity {
    const char *user, *command;
    int32_t ppid;
    uint64_t flags;
};

struct process_reader;

bool process_reader_open(struct process_reader **reader, struct error *error);
/* False if the process has vanished. */
bool process_reader_read(struct process_reader *reader, int32_t pid,
                         struct process_identity *identity);
