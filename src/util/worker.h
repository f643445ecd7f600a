/* A child process for whatever can block on storage. Not a thread: a thread in uninterruptible I/O
 * keeps the whole process from exiting. A worker holds neither the terminal nor stdout, and the
 * parent's side never waits for it without a deadline. Messages arrive whole or not at all. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "util/buf.h"
#include "util/error.h"

struct worker {
    pid_t pid; /* 0 if there is none */
    int fd;
    struct buf inbox, outbox;
};

typedef void worker_main(void *argument);

bool worker_start(struct worker *worker, const char *name, worker_main *run, void *argument,
                  struct error *error);
/* The same for a worker whose stdout is that descriptor. */
bool worker_start_writing(struct worker *worker, const char *name, worker_main *run, void *argument,
                          int output, struct error *error);
void worker_send(struct worker *worker, const void *head, size_t head_length, const void *body,
                 size_t body_length);
/* What to poll its descriptor for. */
int16_t worker_events(const struct worker *worker);
/* Moves bytes both ways without waiting. False once the worker has ended. */
bool worker_pump(struct worker *worker);
/* Takes the next whole message that was pumped in. */
bool worker_receive(struct worker *worker, struct buf *message);
/* Waits once for something to pump, and pumps it. False once the worker has ended. */
bool worker_wait(struct worker *worker, int64_t deadline_ns);
enum awaited { AWAITED_MESSAGE, AWAITED_END, AWAITED_TOO_LONG };
/* Waits for the next message, the worker's end or the deadline. */
enum awaited worker_await(struct worker *worker, struct buf *message, int64_t deadline_ns);
/* Asks it to clean up and end; its last messages can still be read. */
void worker_cancel(const struct worker *worker);
/* Lets go of it. It finishes what it was handed, and goes when the kernel lets it. */
void worker_release(struct worker *worker);
/* Collects the exit status of released workers that have ended. */
void worker_reap(void);

/* Runs `fill` on a worker's copy of `data`, and takes the copy back if it is done in time. */
bool worker_call(worker_main *fill, void *data, size_t size, int64_t patience_ns);
/* Zeroed memory that workers started later share with the parent; NULL on failure. */
void *worker_shared_new(size_t size);
void worker_shared_free(void *shared, size_t size);

/* Inside a worker. The first two block, and are false when the parent is gone. */
bool parent_receive(struct buf *message);
bool parent_send(const void *bytes, size_t length);
/* Its end of the socket, for a worker that takes bytes and not messages. */
enum { PARENT_FD = 3 };
/* Set when the worker is cancelled or its parent dies. */
extern volatile sig_atomic_t worker_cancelled;
