#include "util/poller.h"

#include <errno.h>

#include "util/clock.h"
#include "util/signals.h"

void poller_add(struct poller *poller, int fd, int16_t events, ready_handler *handle, void *context)
{
    if (fd < 0)
        return;
    if (poller->count == MOST_WATCHED)
        abort(); /* the parts of the loop are few and fixed */
    poller->fds[poller->count] = (struct pollfd){fd, events, 0};
    poller->handlers[poller->count].handle = handle;
    poller->handlers[poller->count++].context = context;
}

void poller_add_worker(struct poller *poller, const struct worker *worker, ready_handler *handle,
                       void *context)
{
    if (worker->pid > 0)
        poller_add(poller, worker->fd, worker_events(worker), handle, context);
}

void poller_wake_by(struct poller *poller, int64_t deadline_ns)
{
    poller->deadline_ns =
        poller->has_deadline ? MIN(poller->deadline_ns, deadline_ns) : deadline_ns;
    poller->has_deadline = true;
}

static void drain_signals(void *context, int16_t events)
{
    (void)context, (void)events;
    signals_drain();
}

bool poller_wait(struct poller *poller, struct error *error)
{
    worker_reap();
    poller_add(poller, signals_fd(), POLLIN, drain_signals, NULL);
    if (poll(poller->fds, poller->count,
             poller->has_deadline ? clock_ms_until(poller->deadline_ns) : -1) < 0)
        return errno == EINTR || fail_errno(error, errno, "cannot wait for events");
    for (size_t i = 0; i < poller->count; i++)
        if (poller->fds[i].revents != 0 && poller->handlers[i].handle != NULL)
            poller->handlers[i].handle(poller->handlers[i].context, poller->fds[i].revents);
    return true;
}
