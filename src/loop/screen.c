#include "loop/screen.h"

#include <unistd.h>

#include "ui/terminal.h"
#include "ui/views/views.h"
#include "util/clock.h"
#include "util/signals.h"

/* However short the interval, nobody reads faster than this. */
#define DRAW_PAUSE_NS (30 * NS_PER_MS)

bool screen_prepare(struct screen *screen, const struct options *options, struct error *error)
{
    screen->settings = (struct ui_settings){.view = options->view,
                                            .arrangement.tree = options->tree,
                                            .selection = &options->selection,
                                            .columns = &screen->columns,
                                            .discards = options->extras.discards,
                                            .flushes = options->extras.flushes,
                                            .sizes = options->extras.sizes,
                                            .idle_too = options->all,
                                            .threads = options->threads,
                                            .grouping = options->grouping,
                                            .log_name = options->log};
    return view_parse_choices(views[options->view], options->columns, options->sort,
                              &screen->columns, &screen->settings.arrangement.ordering, error);
}

bool screen_open(struct screen *screen, const struct ui_data *data, struct error *error)
{
    if (!signals_catch_endings(error) || !signals_catch(SIGWINCH, error) ||
        !signals_catch(SIGTSTP, error) || !signals_catch(SIGCONT, error))
        return false;
    screen->ui = ui_open(&screen->settings, data, error);
    screen->dirty = true;
    return screen->ui != NULL;
}

static void on_keys(void *context, int16_t events)
{
    struct screen *screen = context;
    struct request request;
    while (!screen->quit && ui_next_request(screen->ui, &request))
        if (request.kind == REQUEST_QUIT)
            screen->quit = true;
        else
            screen->carry_out(screen->context, &request);
    screen->quit |= (events & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    screen->dirty = true;
    screen->drawn_ns = 0;
}

static void suspend(struct screen *screen)
{
    struct error ignored;
    terminal_leave();
    /* With SIGTSTP and not SIGSTOP, a dmon that no shell could wake is not stopped. */
    const bool stopped = signal(SIGTSTP, SIG_DFL) != SIG_ERR && raise(SIGTSTP) == 0;
    screen->quit = !signals_catch(SIGTSTP, &ignored) || !stopped;
    terminal_return();
    screen->dirty = true;
    signals_take(SIGCONT);
}

void screen_turn(struct screen *screen, struct poller *poller)
{
    if (signals_take(SIGTSTP))
        suspend(screen);
    if (signals_take(SIGCONT)) { /* after SIGSTOP, the shell has had the terminal */
        terminal_return();
        screen->dirty = true;
    }
    if (signals_take(SIGWINCH)) {
        terminal_resize();
        screen->dirty = true;
    }
    const bool can_draw = screen->dirty && terminal_backlog_fd() < 0;
    const bool draws = can_draw && clock_now_ns() >= screen->drawn_ns + DRAW_PAUSE_NS;
    if (draws) {
        ui_draw(screen->ui);
        screen->dirty = false;
        screen->drawn_ns = clock_now_ns();
    }
    if (draws || terminal_backlog_fd() >= 0)
        screen->quit |= !terminal_send();
    screen->quit |= signals_ending();
    if (screen->quit || (screen->dirty && terminal_backlog_fd() < 0))
        poller_wake_by(poller, screen->quit ? 0 : screen->drawn_ns + DRAW_PAUSE_NS);
    poller_add(poller, terminal_input_fd(), POLLIN, on_keys, screen);
    poller_add(poller, terminal_backlog_fd(), POLLOUT, NULL, NULL);
}

void screen_close(struct screen *screen)
{
    ui_close(screen->ui);
    screen->ui = NULL;
}
