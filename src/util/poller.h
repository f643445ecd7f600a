/* One turn of the loop: each part says what it waits for, and one poll waits for all of it. */
#pragma once

#include <poll.h>

#include "util/worker.h"

enum { MOST_WATCHED = 32 };

typedef void ready_handler(void *context, int16_t events);

/* A zeroed one waits for a signal, without a deadline. */
struct poller {
    struct pollfd fds[MOST_WATCHED];
    struct {
        ready_handler *handle;
        void *context;
    } handlers[MOST_WATCHED];
    size_t count;
    bool has_deadline;
    int64_t deadline_ns;
};

/* A descriptor of -1 is left out. The handler may be NULL. */
void poller_add(struct poller *poller, int fd, int16_t events, ready_handler *handle,
                void *context);
void poller_add_worker(struct poller *poller, const struct worker *worker, ready_handler *handle,
                       void *context);
void poller_wake_by(struct poller *poller, int64_t deadline_ns);
/* Waits, and calls the handlers of what is ready, in the order they were added. */
bool poller_wait(struct poller *poller, struct error *error);
