/* The files that processes have open or mapped. All of it can block, so it runs in a worker. */
#pragma once

#include "collect/block/foreign_mounts.h"
#include "model/tables/files.h"

struct file_finder {
    int proc;
    const struct sysroot *root;
    const struct mounts *mounts;
    struct foreign_mounts *foreign;
};

/* The worker's one finder, with the mount table as it is now. */
const struct file_finder *file_finder_get(void);
/* The devices of a process's files and directories, without its program's own; "" for none or
 * unknown. */
void held_devices(const struct file_finder *finder, int32_t pid, struct buf *devices);

#define HELD_STATUS \
    (STATX_TYPE | STATX_MODE | STATX_SIZE | STATX_MTIME | STATX_CTIME | STATX_INO | STATX_MNT_ID)

struct held {
    int32_t pid;
    const char *link;       /* under /proc, or absolute */
    const char *descriptor; /* its number, or NULL for a mapping */
    const char *mapped_path;
    struct statx status;
};

typedef void held_visitor(const struct file_finder *finder, const struct held *held, void *context);

struct descriptor {
    double position_bytes;
    const char *access; /* NULL if it is unknown */
    bool writes, direct;
    bool locked; /* by a lock or a lease that lasts until its last copy is closed */
};

/* False if its descriptors cannot be read. */
bool held_visit_open(const struct file_finder *finder, int32_t pid, held_visitor *visit,
                     void *context);
/* Leaves out the program's own code and locale. */
void held_visit_mapped(const struct file_finder *finder, int32_t pid, held_visitor *visit,
                       void *context);
/* The open files of every other process, or its mapped ones. */
void held_visit_all(const struct file_finder *finder, bool mapped, held_visitor *visit,
                    void *context);
/* Fills in the status of `link`. False unless it is a file, a directory or a block device. */
bool held_examine(const struct file_finder *finder, struct held *held);
/* Gives its devices. False for the files of /proc, /sys and tmpfs. */
bool held_is_stored(const struct file_finder *finder, const struct held *held, char *devices,
                    size_t size);
void held_read_descriptor(const struct file_finder *finder, const struct held *held,
                          struct descriptor *descriptor);
/* NULL if it is unknown. */
const struct mount *held_mount(const struct file_finder *finder, const struct held *held);
/* The same for each holder of one file. */
struct phrase held_identity(const struct held *held);
const char *held_command(const struct file_finder *finder, const struct held *held,
                         struct arena *texts);
