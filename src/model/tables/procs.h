/* What a scan of processes and their files found. The rows hold no pointers, so a worker can send
 * them as they are. */
#pragma once

#include "model/device.h"
#include "model/listing.h"
#include "util/buf.h"

enum { FILE_PATH_SHOWN = 512, FILE_MAP_CELLS = 24 };

#define WAITING_THROTTLED "throttled for dirty data"

struct process_row {
    struct timestamp time;
    double pid;
    char user[32], command[64];
    char device[256]; /* all that are possible, separated by spaces */
    char waiting_on[32];
    double app_read_kib_s, app_write_kib_s, read_kib_s, write_kib_s, cancelled_kib_s;
    bool active; /* in this interval, and not only a while ago */
};

struct file_row {
    const char *path;
    double size_bytes, cached_bytes, dirty_bytes, extents;
    double evicted_bytes;
    char map[FILE_MAP_CELLS + 1]; /* which parts are cached */
    enum concealment { CONCEALED_BY_KERNEL, CONCEALED_BY_LEASE, CONCEALED_IN_ARC } concealed;
    /* For a file that a process holds: */
    double position_bytes;
    char access[8], device[128], holder[48];
};

struct held_file {
    struct file_row row; /* first, so that the file columns fit it; its path is mended on arrival */
    char path[FILE_PATH_SHOWN];
};

struct file_list {
    struct held_file *files;
    size_t count, capacity;
};

struct scan {
    struct process_row *processes;
    size_t count, capacity;
    struct file_list opened; /* by the process that was asked about */
    struct file_list cached; /* the open and mapped files that hold the most cache */
    int32_t opened_pid;
    bool opened_hidden; /* that process's files may not be read */
    bool some_hidden;   /* some processes' figures may not be read */
    bool measured;      /* there have been two scans, so there are rates */
    double stale_s;     /* how long the next one is overdue, or 0 */
    char trouble[160];  /* why there is no scan at all */
};

extern const struct schema process_schema, file_schema;

struct file_row file_row_unknown(const char *path);
/* What it wrote or made dirty, less what it deleted before that reached storage. */
double process_kept_kib_s(const struct process_row *row);
/* What it moved to and from storage, for ranking. */
double process_storage_kib_s(const struct process_row *row);
/* Busiest first. */
void scan_sort(struct scan *scan);
/* `to` is zeroed, or an earlier copy. */
void scan_copy(struct scan *to, const struct scan *from);
void scan_free(struct scan *scan);
