/* The small files that /proc has for each thread and process. Each has its one parser here. */
#pragma once

#include "util/number.h"

enum { TASK_NAME_MAX = 16 };

/* In bytes; all unknown if the file cannot be read. */
struct task_io {
    double app_read, app_write; /* through system calls, pipes and sockets included */
    double read, write;         /* charged for storage; writes when pages are made dirty */
    double cancelled;           /* dirty pages, anyone's, that it truncated or deleted */
};

struct task_stat {
    char name[64]; /* a worker of the kernel's has its queue's name added */
    char state;
    int32_t ppid;
    bool kernel_thread;
    uint64_t child_faults;
    double cpu_s, child_cpu_s; /* the second of the children that it has reaped */
    int64_t born_ns;           /* since boot */
};

struct task_call {
    int64_t number; /* -1 if it is in none */
    uint64_t arguments[6];
    bool is_running;
};

/* Under /proc. */
struct phrase task_path(int32_t pid, int32_t tid, const char *file);
/* False if /proc is that of another PID namespace. */
bool task_ids_are_own(int proc);

struct task_io task_io_parse(const char *text);
struct task_io task_io_read(int directory, const char *path);
struct task_io task_io_minus(struct task_io after, struct task_io before);
struct task_io task_io_plus(struct task_io a, struct task_io b);

bool task_stat_parse(const char *text, struct task_stat *stat);
/* False if the task has gone. */
bool task_stat_read(int directory, const char *path, struct task_stat *stat);
/* False if it is running, or is another user's. */
bool task_call_read(int proc, int32_t pid, int32_t tid, struct task_call *call);
