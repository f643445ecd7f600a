/* A task's own I/O counters, from /proc/PID/io. libproc2 gives zeros for a file that it may not
 * read, and cannot tell that from an idle task. */
#pragma once

#include "util/base.h"

/* In bytes; all unknown if the file cannot be read. */
struct task_io {
    double app_read, app_write; /* through system calls, pipes and sockets included */
    double read, write;         /* charged for storage; writes when pages are made dirty */
    double cancelled;           /* dirty pages, anyone's, that it truncated or deleted */
};

struct task_io task_io_parse(const char *text);
struct task_io task_io_read(int directory, const char *path);
struct task_io task_io_minus(struct task_io after, struct task_io before);
struct task_io task_io_plus(struct task_io a, struct task_io b);
