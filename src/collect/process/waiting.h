/* What a thread is blocked on, in words. */
#pragma once

#include "util/base.h"

/* In rising order of what it says about storage. */
enum wait_kind {
    WAIT_NOT_STORAGE,
    WAIT_IN_RING,     /* which may hold only sockets */
    WAIT_UNACCOUNTED, /* on storage, but by way of a journal, a lock or a server */
    WAIT_ACCOUNTED,   /* as the kernel's delay accounting counts it */
};

struct thread_status {
    /* NULL unless it is in an uninterruptible sleep, as it is for storage, or waits in io_uring. */
    const char *words;
    enum wait_kind kind;
    double delay_s; /* of all its waits for I/O that have ended; 0 without the accounting */
    char name[16];
    bool uses_ring; /* it has been seen to wait in one */
    bool is_rough;  /* a glance gave it, so `words` may say less than they could */
};

/* `task` is the path of the thread's directory under `proc`. A `glance` reads only what
 * decides the kind, which is a third of the cost. */
void waiting_read_status(int proc, const char *task, bool glance, struct thread_status *status);
/* From the kernel function that it sleeps in, and its system call: -1 for none, -2 if unknown. */
const char *waiting_words(const char *function, int64_t system_call);
enum wait_kind waiting_kind(const char *function, int64_t system_call);
