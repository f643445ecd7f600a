/* The table `requests`: what a device takes for a request of each kind and size, alone and among
 * others. Each level of a stack has its own rows, and a partition's requests are its disk's. An
 * idle device has none. */
#pragma once

#include "model/frame.h"
#include "model/snapshot.h"

/* The `size_kib` of all that are larger than 1 MiB. */
#define LARGEST_SIZE_KIB 4096.0

struct request_row {
    ROW_STAMP;
    const char *device;
    enum op op;
    double size_kib; /* up to 4, 16, 64, 256 or 1024, or LARGEST_SIZE_KIB; 0 for a flush */
    /* Up to 1, 2, 4, 8 ... were at the device when it was issued, itself included. Unknown while
     * the device had requests whose start was not seen. */
    double depth;
    double requests_s, kib_s;
    double op_ms;     /* from when the device got it */
    double queued_ms; /* before that, in the kernel's scheduler. A program waits for both */
    double mean_depth;
};

extern const struct schema request_schema;

static inline bool request_is_lone(const struct request_row *row)
{
    return row->depth == 1;
}
