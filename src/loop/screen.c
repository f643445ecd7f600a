#include "loop/screen.h"

#include <unistd.h>

#include "ui/term/terminal.h"
#include "util/clock.h"
#include "util/signals.h"
#include "views/views.h"

/* However short the interval, nobody reads faster than this. */
#define DRAW_PAUSE_NS (30 * NS_PER_MS)

/* Saved choices must not hide the devices that are asked for by name. */
static void take_selection(struct selection *own, const struct selection *given)
{
    struct error already_checked;
    if (given->names.count > 0) {
        selection_free(own);
        *own = (struct selection){0};
    }
    own->active_only |= given->active_only;
    own->physical_only |= given->physical_only;
    if (given->filter_text != NULL)
        selection_set_filter(own, given->filter_text, &already_checked);
    for (size_t i = 0; i < given->names.count; i++)
        selection_add_name(own, name_map_name(name_map_at(&given->names, i)));
}

static void take_options(struct ui_choices *choices, const struct options *options)
{
    const bool chooses_rows = options->threads || options->grouping != GROUP_BY_NOTHING;
    take_selection(&choices->selection, &options->selection);
    if (options->names_view || chooses_rows || options->columns != NULL || options->sort != NULL)
        choices->view = options->view;
    if (chooses_rows) {
        choices->threads = options->threads;
        choices->grouping = options->grouping;
    }
    if (options->theme > 0)
        choices->theme = options->theme - 1;
    if (options->zoom > 0)
        choices->span = options->zoom - 1;
    choices->tree |= options->tree;
    choices->discards |= options->extras.discards;
    choices->flushes |= options->extras.flushes;
    choices->sizes |= options->extras.sizes;
    choices->human |= options->human;
    choices->no_panes |= options->no_panes;
    choices->idle_too = options->all;
}

bool screen_prepare(struct screen *screen, const struct options *options, struct error *error)
{
    struct table_choices *table = &screen->choices.tables[options->view];
    screen->choices.theme = theme_of_terminal();
    screen->saved.choices = &screen->choices;
    dmonrc_load(&screen->saved);
    take_options(&screen->choices, options);
    if (options->columns != NULL)
        table->columns.count = 0;
    return view_parse_choices(views[options->view], options->columns, options->sort,
                              &table->columns, &table->ordering, error);
}

static void save(struct screen *screen)
{
    char path[PATH_MAX];
    struct error error;
    if (dmonrc_save(&screen->saved, path, &error))
        ui_say(screen->ui, "Saved in %s.", path);
    else
        ui_say(screen->ui, "Not saved: %s.", error.text);
}

static void on_keys(void *context, int16_t events)
{
    struct screen *screen = context;
    struct request request;
    while (!screen->quit && ui_next_request(screen->ui, &request))
        if (request.kind == REQUEST_QUIT)
            screen->quit = true;
        else if (request.kind == REQUEST_SAVE)
            save(screen);
        else
            screen->carry_out(screen->context, &request);
    screen->quit |= (events & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    screen->dirty = true;
    screen->drawn_ns = 0;
}

bool screen_open(struct screen *screen, const struct ui_data *data, struct error *error)
{
    if (!signals_catch_endings(error) || !signals_catch(SIGWINCH, error) ||
        !signals_catch(SIGTSTP, error) || !signals_catch(SIGCONT, error))
        return false;
    screen->ui = ui_open(&screen->choices, data, error);
    if (screen->ui == NULL)
        return false;
    ui_say(screen->ui, "%s", screen->saved.trouble);
    screen->dirty = screen->is_new = true;
    return true;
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
    if (screen->is_new) /* its first view may have something to ask for */
        on_keys(screen, 0);
    screen->is_new = false;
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

bool screen_parse_time(const char *text, struct moment *moment, struct error *error)
{
    return moment_parse(text, moment) ||
           fail(error, "'%s' is no time; write 03:00, yesterday 03:00, 2026-01-02 03:00 or -2h.",
                text);
}

void screen_close(struct screen *screen)
{
    ui_close(screen->ui);
    screen->ui = NULL;
    selection_free(&screen->choices.selection);
}
