/* What a thread is blocked on, in words. */
#pragma once

#include "util/base.h"

/* `task` is the path of the thread's directory under `proc`. NULL unless it is in an
 * uninterruptible sleep, as it is for storage, or waits in io_uring. */
const char *waiting_of_thread(int proc, const char *task);
/* From the kernel function that it sleeps in, and its system call: -1 for none, -2 if unknown. */
const char *waiting_words(const char *function, int64_t system_call);
