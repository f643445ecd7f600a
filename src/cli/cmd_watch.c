/* dmon: watches the machine, on the screen or as printed samples. */
#include "cli/commands.h"
#include "cli/outputs.h"
#include "collect/block/lookup.h"
#include "loop/live_screen.h"
#include "loop/monitor.h"
#include "sinks/stdout_relay.h"
#include "ui/views/views.h"
#include "util/signals.h"
#include "util/text.h"

#define TABLE_PATIENCE_NS (2 * NS_PER_S)

static bool print_samples(struct monitor *monitor, const struct options *options,
                          struct error *error)
{
    if (!options->quiet && !sinks_open_one(&monitor->sinks, &sink_stdout,
                                           (struct sink_setup){.options = options}, error))
        return false;
    if (!signals_catch_endings(error) || !monitor_open(monitor, options, NULL, error))
        return false;
    const struct tracer *tracer = monitor_tracer(monitor);
    if (tracer != NULL && tracer_shortfall(tracer)[0] != '\0')
        warn_user("%s", tracer_shortfall(tracer));
    monitor_lock_memory();
    while (monitor_warn(monitor) && !monitor_is_done(monitor) && !signals_ending())
        if (!monitor_turn(monitor, &(struct poller){0}, error))
            return false;
    return true;
}

static bool run_batch(const struct options *options, struct error *error)
{
    static struct monitor monitor;
    /* A worker's table is nothing until it has come; but a file must not wait for it. */
    const bool needs_every_answer =
        views[options->view]->table != &disk_schema || options->count == 1;
    if (needs_every_answer && !sinks_write_files(options))
        monitor.patience_ns = TABLE_PATIENCE_NS;
    relay_begin();
    const bool ok = print_samples(&monitor, options, error);
    return monitor_close(&monitor, error_while(ok, error)) && ok;
}

static bool run(struct options *options, int *status, struct error *error)
{
    *status = EXIT_DONE;
    if (!outputs_check(options, NULL, 0, error))
        return false;
    for (size_t i = 0; i < options->argument_count; i++)
        if (!lookup_select(options->sysroot, options->arguments[i], &options->selection, error))
            return false;
    if (output_wants_screen(options, false))
        return live_screen_run(options, error);
    if (text_equal(view_names[options->view], "probes") && !options->quiet)
        return options_inform(options, error); /* live, that view is its menu */
    if (options->log_size > 0 && options->log == NULL)
        return fail_usage(error, "--log-size needs --log");
    return run_batch(options, error);
}

const struct command command_watch = {
    "",
    FOR_WATCH,
    "  dmon                          watch every disk; ? shows the keys\n"
    "  dmon -B -I 500ms /var/lib     print the devices under a path, as gstat does\n"
    "  dmon --quiet --record night   record all night; 'dmon report night' explains\n"
    "  sudo dmon why                 watch for 10 s, and say why the disk is slow\n",
    "dmon [OPTIONS] [DEVICE|PATH ...]\n"
    "       dmon why|probe|run|files|replay|report ...   each has its own --help",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
