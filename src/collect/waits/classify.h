/* Tells the class of a wait from the kernel's functions that it is in, and its system call. */
#pragma once

#include "collect/waits/calls.h"
#include "model/tables/waits.h"

struct sleep {
    uint64_t clues; /* those of all its frames together */
    enum call_kind call;
    uint32_t signs; /* of enum sleep_sign */
    bool kernel_thread;
};

struct classified {
    enum wait_class kind;
    const char *phrase; /* a constant, for `waiting_on` */
};

/* The innermost frame is what wchan gives: the first outside the scheduler's and the locks' own. */
uint64_t classify_frame(const char *function, bool is_innermost);
struct classified classify_sleep(const struct sleep *sleep);
