/* dmon: watches the machine, on the screen or as printed samples. */
#include <limits.h>

#include "cli/commands.h"
#include "cli/help.h"
#include "cli/outputs.h"
#include "collect/block/lookup.h"
#include "loop/live_screen.h"
#include "loop/monitor.h"
#include "model/tables/events.h"
#include "output/stdout_relay.h"
#include "util/signals.h"
#include "util/text.h"
#include "views/views.h"

#define TABLE_PATIENCE_NS (2 * NS_PER_S)

/* It is no error, since a device that matches may yet be plugged in. */
static void warn_of_no_device(const struct monitor *monitor, const struct options *options)
{
    const struct schema *table = views[options->view]->table;
    struct error none;
    /* In the other views, the filter may be meant for a process, a file or a cgroup. */
    if (options->selection.filter_text == NULL || (table != &disk_schema && table != &event_schema))
        return;
    if (selection_covers_any(&options->selection, &monitor->collection.sampler.frame))
        return;
    selection_say_none(&options->selection, &none);
    warn_user("%s so far", none.text);
}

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
    warn_of_no_device(monitor, options);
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

/* A word of digits is a number unless a volume has that name. */
static bool is_number_argument(const struct options *options, const char *word)
{
    if (word[0] == '\0' || word[strspn(word, "0123456789.")] != '\0' || is_path_argument(word))
        return false;
    struct selection named = {0};
    struct error ignored = {.text = ""};
    const bool names_device = lookup_select(options->sysroot, word, &named, &ignored);
    selection_free(&named);
    return !names_device;
}

/* Moves the last one or two numbers in a row from the arguments to `words`; returns how many. */
static size_t extract_numbers(struct options *options, const char *words[2])
{
    char **all = options->arguments;
    size_t end = options->argument_count;
    while (end > 0 && !is_number_argument(options, all[end - 1]))
        end--;
    size_t given = MIN(end, 1);
    if (end >= 2 && is_number_argument(options, all[end - 2]))
        given = 2;
    for (size_t i = 0; i < given; i++)
        words[i] = all[end - given + i];
    memmove(all + end - given, all + end, (options->argument_count - end) * sizeof *all);
    options->argument_count -= given;
    return given;
}

/* iostat's SECONDS [N], which may stand before or after the devices. */
static bool take_seconds_and_count(struct options *options, struct error *error)
{
    const char *words[2] = {"", ""};
    const size_t given = extract_numbers(options, words);
    if (given == 0)
        return true;
    if (options->interval_ns > 0 || (given == 2 && options->count > 0))
        return fail_usage(error, "give SECONDS and N, or -I and -n, not both");
    if (!parse_duration(words[0], NS_PER_S, &options->interval_ns) ||
        options->interval_ns < NS_PER_MS)
        return fail_usage(error, "'%s' cannot be the interval; give seconds, from 0.001 up",
                          words[0]);
    if (given == 2 && (!parse_u64(words[1], &options->count) || options->count == 0))
        return fail_usage(error, "'%s' cannot be the count; give a whole number from 1 up",
                          words[1]);
    options->endless |= !options->once && !options->quiet;
    return true;
}

/* In `dmon -p DEVICE SECONDS`, -p is iostat's: the devices of a list, or ALL, with their
 * partitions. */
static bool select_devices(struct options *options, bool as_iostat, struct error *error)
{
    struct selection *selection = &options->selection;
    for (size_t i = 0; i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        const bool names_devices =
            !is_path_argument(argument) || text_after(argument, "/dev/") != NULL;
        selection->with_partitions |= as_iostat && selection->physical_only && names_devices;
    }
    selection->physical_only &= !selection->with_partitions;
    for (size_t i = 0; i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        if (!selection->with_partitions &&
            !lookup_select(options->sysroot, argument, selection, error))
            return false;
        for (char name[PATH_MAX];
             selection->with_partitions && text_next_word(&argument, ',', name, sizeof name);)
            if (text_equal(name, "ALL"))
                options->all = true;
            else if (!lookup_select(options->sysroot, name, selection, error))
                return false;
    }
    return true;
}

static bool run(struct options *options, int *status, struct error *error)
{
    *status = EXIT_DONE;
    const size_t words = options->argument_count;
    if (!take_seconds_and_count(options, error) || !outputs_check(options, NULL, 0, error))
        return false;
    if (!select_devices(options, options->argument_count < words, error))
        return false;
    const bool on_screen = output_wants_screen(options, false);
    if (options->input != NULL && (!on_screen || text_equal(options->input, "-")))
        return fail_usage(error, "--input gives the screen its past from a folder or a file; 'dmon "
                                 "replay' prints one, or reads stdin");
    if (on_screen)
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
    "  dmon -x /var/lib 1 5          print as iostat does; also -t -m -z --human\n"
    "  dmon --quiet --record night   record all night; 'dmon report night' explains\n"
    "  sudo dmon why                 watch for 10 s, and say why the disk is slow\n",
    "dmon [OPTIONS] [DEVICE|PATH ...] [SECONDS [N]]\n"
    "       dmon why|probe|run|files|replay|report ...   each has its own --help",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
