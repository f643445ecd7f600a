#include "util/signals.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t arrived[NSIG], sent[NSIG];
static int wake_fd = -1;

static void note(int signal_number, siginfo_t *about, void *context)
{
    (void)context;
    sent[signal_number] = about->si_code != SI_KERNEL;
    const int saved = errno;
    arrived[signal_number] = 1;
    (void)eventfd_write(wake_fd, 1); /* it fails only if the loop has long been due to wake */
    errno = saved;
}

static void do_nothing(int signal_number, siginfo_t *about, void *context)
{
    (void)signal_number, (void)about, (void)context;
}

/* Without SA_RESTART, so that a signal ends a wait. */
static bool handle(int signal_number, void (*handler)(int, siginfo_t *, void *),
                   bool unless_ignored, struct error *error)
{
    const struct sigaction wanted = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    struct sigaction before;
    if (unless_ignored && sigaction(signal_number, NULL, &before) == 0 &&
        before.sa_handler == SIG_IGN)
        return true;
    return sigaction(signal_number, &wanted, NULL) == 0 ||
           fail_errno(error, errno, "cannot catch signal %d", signal_number);
}

bool signals_survive_output_errors(struct error *error)
{
    return handle(SIGPIPE, do_nothing, true, error) && handle(SIGXFSZ, do_nothing, true, error);
}

bool signals_catch(int signal_number, struct error *error)
{
    if (wake_fd < 0)
        wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return fail_errno(error, errno, "cannot make an event descriptor");
    return handle(signal_number, note, signal_number == SIGHUP || signal_number == SIGTSTP, error);
}

bool signals_catch_endings(struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (!signals_catch(endings[i], error))
            return false;
    return true;
}

int signals_fd(void)
{
    return wake_fd;
}

void signals_drain(void)
{
    eventfd_t count = 0;
    (void)eventfd_read(wake_fd, &count); /* empty is as good as emptied */
}

bool signals_take(int signal_number)
{
    const bool came = arrived[signal_number] != 0;
    if (came)
        arrived[signal_number] = 0;
    return came;
}

bool signals_was_sent(int signal_number)
{
    return sent[signal_number] != 0;
}

bool signals_ending(void)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (arrived[endings[i]] != 0)
            return true;
    return false;
}
