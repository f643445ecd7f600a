/* The threads of one process, and whether any has run since the last look. A thread that has not
 * run has done no I/O, begun no wait and started no thread, so one cheap read rules out most of a
 * machine's processes. */
#pragma once

#include "collect/process/task_io.h"
#include "collect/process/wait_share.h"

struct thread {
    int32_t tid;
    int schedstat; /* kept open, so it fails if the id comes to mean another thread; or -1 */
    uint64_t run_ns;
    bool ran, has_stale_io;
    struct thread_status status; /* at the last look */
    uint64_t looked_run_ns;      /* its run time then */
    struct task_io io;
    /* Of the interval: */
    struct task_io moved;
    struct wait_looks looks;
    double delay_before_s;
};

struct threads {
    struct thread *all;
    size_t count, capacity;
    struct wait_looks looks; /* at any of them */
    uint64_t run_ns;         /* of all of them, at the last check; 0 if unknown */
    uint64_t
        ended_run_ns; /* the part of that which was no listed thread's, when they were listed */
};

enum liveness { THREADS_IDLE, THREADS_RAN, THREADS_REPLACED };

enum liveness threads_check(struct threads *threads, int32_t pid);
/* Lists them anew if they may have changed, and looks at what those that ran are waiting on. */
void threads_refresh(struct threads *threads, int proc, int32_t pid);
/* What they moved since the last call. Unlike the process's own file, this leaves out reaped
 * children. */
struct task_io threads_take_io(struct threads *threads, int proc, int32_t pid);
const char *threads_waiting_on(const struct threads *threads);
/* One that waits for storage and has not run since the check before; or 0. */
int32_t threads_stuck(const struct threads *threads);
/* Since the last check. Unlike that, it changes nothing. */
bool threads_have_run(const struct threads *threads);
/* Counts one look between two checks. */
void threads_glance(struct threads *threads, int proc, int32_t pid);
/* These two are for the interval that a check and a refresh have ended. */
double thread_wait_pct(const struct thread *thread, double interval_s, bool uses_storage);
double threads_wait_pct(const struct threads *threads, double interval_s, bool uses_storage);
void threads_begin_interval(struct threads *threads);
void threads_clear(struct threads *threads);
/* Before all else. It raises the limit on open files as far as it goes. */
void threads_prepare(void);
