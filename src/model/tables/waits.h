/* The table `waits`: where each process's time went, the heaviest rows first. There is a row for
 * each process, class, device, file and holder. A process that has any row has them all, so that
 * its `threads` add up to the mean number of its threads. */
#pragma once

#include "model/frame.h"

/* Its name in the code and for users, whether it is storage, and what is then waited for. */
#define EACH_WAIT_CLASS(DO) \
    DO(CPU, "cpu", false, "running") \
    DO(CPU_QUEUE, "cpu_queue", false, "a CPU") \
    DO(READ, "read", true, "a read") \
    DO(WRITE, "write", true, "a write") \
    DO(PAGE_FAULT, "page_fault", true, "a page fault") \
    DO(SWAP, "swap", true, "swap") \
    DO(SYNC, "sync", true, "a sync") \
    DO(JOURNAL, "journal", true, "the journal") \
    DO(METADATA, "metadata", true, "a directory or inode") \
    DO(DIRTY_LIMIT, "dirty_limit", true, "throttled for dirty data") \
    DO(IO_LIMIT, "io_limit", true, "a cgroup's limit") \
    DO(REQUEST_QUEUE, "request_queue", true, "a full queue") \
    DO(ASYNC, "async", true, "asynchronous I/O") \
    DO(LOCK, "lock", true, "a lock") \
    DO(FROZEN, "frozen", true, "a frozen filesystem") \
    DO(REMOTE, "remote", true, "a file server") \
    DO(OTHER, "other", false, "something else") \
    DO(UNKNOWN, "unknown", false, "unknown")

#define WAIT_ENUMERATOR(name, word, is_storage, phrase) WAIT_##name,
enum wait_class { EACH_WAIT_CLASS(WAIT_ENUMERATOR) WAIT_CLASSES };

extern const char *const wait_class_words[];   /* "page_fault"; NULL ends them */
extern const char *const wait_class_phrases[]; /* "a page fault" */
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
    bool own; /* dmon, or one of its workers */
};

extern const struct schema wait_schema;

/* The processes that lose most to storage first, and each one's rows together, the largest first.
 */
void waits_sort(struct table *waits);
