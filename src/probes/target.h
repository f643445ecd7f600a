/* What a probe works on. An existing file or device is only ever opened read-only; in a directory,
 * the probe gets a scratch file without a name, which the kernel removes however dmon ends. */
#pragma once

#include "collect/sysroot.h"

struct target {
    enum { TARGET_DIRECTORY, TARGET_FILE, TARGET_DEVICE } kind;
    const char *path;
    struct sysroot root;
    int directory; /* -1 unless it is one */
    int fd;        /* the file, the device or the scratch file */
    uint64_t length_bytes, free_bytes;

    char devices[4096];         /* that hold it; "" if unknown */
    char disk[DEVICE_NAME_MAX]; /* the first of them, or its disk if that is a partition */
    char filesystem[32];
    bool on_zfs, copies_on_write, in_memory;
    bool under_quota; /* which leaves less than the filesystem has free, and so is `free_bytes` */
    bool discards;    /* the filesystem tells its device of the blocks that it frees */
    bool direct_is_real;      /* false if the kernel says that it ignores O_DIRECT here */
    uint32_t alignment_bytes; /* of direct I/O */
    double read_ahead_kib, unsplit_bytes;
};

/* Close it whether or not this succeeds. */
bool target_open(struct target *target, const char *path, struct error *error);
/* Another descriptor on the same file, with its own flags and read-ahead state; -1 with errno. */
int target_reopen(const struct target *target, int flags);
/* A further scratch file without a name; -1 with errno. */
int target_new_scratch(const struct target *target);
/* Fills the scratch file with data that cannot be compressed. It stops early, once it has a useful
 * amount, when the deadline passes. */
bool target_fill(struct target *target, uint64_t bytes, int64_t deadline_ns, uint64_t seed,
                 struct error *error);
/* The block device under a file, read-only; -1 with the reason in `error`. */
int target_open_device(const struct target *target, struct error *error);
void target_close(struct target *target);

/* target_reopen for such a further file. */
int scratch_reopen(int fd, int flags);

bool is_memory_filesystem(const char *type);
/* Aligned for direct I/O and filled with random bytes; free() releases it. NULL on failure. */
char *io_buffer_new(size_t bytes, uint64_t seed);
