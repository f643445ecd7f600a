/* Scans the process table for who does I/O or waits for it. It can block, so it runs in a worker.
 */
#pragma once

#include "collect/files/held_files.h"
#include "util/name_map.h"

struct process_scanner {
    struct name_map known;
    struct pids_info *library;
    int64_t last_ns; /* 0 before the first scan */
};

struct process_wishes {
    struct timestamp time;
    bool all;     /* idle processes too */
    bool devices; /* fill the column `device`, which costs most */
};

bool processes_open(struct process_scanner *scanner, struct error *error);
/* Replaces the scan's processes. The first scan has no rates, and lists only those that wait. */
void processes_scan(struct process_scanner *scanner, const struct file_finder *finder,
                    struct process_wishes wishes, struct scan *scan);
