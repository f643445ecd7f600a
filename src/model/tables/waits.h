/* The table `waits`: where each process's time went, the heaviest rows first. There is a row for
 * each process, class, device, file and holder. A process that has any row has them all, so that
 * its `threads` add up to the mean number of its threads. */
#pragma once

#include "model/frame.h"

/* Its name in the code and for users, whether it is storage, and what is then waited for. */
#define EACH_WAIT_CLASS(DO) \
    DO(WAIT_CPU, "cpu", false, "running") \
    DO(WAIT_CPU_QUEUE, "cpu_queue", false, "a CPU") \
    DO(WAIT_READ, "read", true, "a read") \
    DO(WAIT_WRITE, "write", true, "a write") \
    DO(WAIT_PAGE_FAULT, "page_fault", true, "a page fault") \
    DO(WAIT_SWAP, "swap", true, "swap") \
    DO(WAIT_SYNC, "sync", true, "a sync") \
    DO(WAIT_JOURNAL, "journal", true, "the journal") \
    DO(WAIT_METADATA, "metadata", true, "a directory or inode") \
    DO(WAIT_DIRTY_LIMIT, "dirty_limit", true, "throttled for dirty data") \
    DO(WAIT_IO_LIMIT, "io_limit", true, "a cgroup's limit") \
    DO(WAIT_REQUEST_QUEUE, "request_queue", true, "a full queue") \
    DO(WAIT_ASYNC, "async", true, "asynchronous I/O") \
    DO(WAIT_LOCK, "lock", true, "a lock") \
    DO(WAIT_FROZEN, "frozen", true, "a frozen filesystem") \
    DO(WAIT_REMOTE, "remote", true, "a file server") \
    DO(WAIT_OTHER, "other", false, "something else") \
    DO(WAIT_UNKNOWN, "unknown", false, "unknown")

#define WAIT_ENUMERATOR(name, word, is_storage, phrase) name,
enum wait_class { EACH_WAIT_CLASS(WAIT_ENUMERATOR) WAIT_CLASSES };

extern const char *const wait_class_words[];   /* "page_fault"; NULL ends them */
extern const char *const wait_class_phrases[]; /* "a page fault" */
/* What a program waits for, after "waits for": "syncs". */
const char *words_for_wait(enum wait_class kind);
/* A lock counts, though its holder may be waiting for something else. */
bool wait_is_storage(enum wait_class kind);

struct wait_row {
    ROW_STAMP;
    double pid; /* unknown in a row that adds up several processes of one name */
    const char *command;
    enum wait_class kind; /* the column `class` */
    const char *device, *file;
    const char *waits_for; /* NAME[PID], of the next two */
    const char *waits_for_command;
    double waits_for_pid;
    double threads; /* times interval_s, it is the seconds spent */
    double waits_s; /* for `sync`, the calls; unknown unless exact */
    bool exact;
    bool blocked; /* of `unknown`: a sleep that no signal ends, as most for storage are */
    bool kernel_thread;
    bool own;      /* dmon, or one of its workers */
    bool followed; /* the command of `dmon run` or the process of `why --pid`, or a descendant */
};

extern const struct schema wait_schema;

/* The processes that lose most to storage first, and each one's rows together, the largest first.
 */
void waits_sort(struct table *waits);

struct wait_limits {
    size_t processes, names; /* those past the first are added up by name, and then as REST_NAME */
    size_t files;            /* of one process; the rest lose their file */
    double least_threads;    /* so does a smaller row */
};

/* Adds the rows of a sorted table to `out`, with the small ones joined. No time is lost. */
void waits_condense(const struct table *waits, struct wait_limits limits, struct frame *out);
