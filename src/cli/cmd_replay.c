/* dmon replay: shows or prints logs, captures or a recording. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "loop/replay_screen.h"
#include "model/tables/events.h"
#include "model/tables/latencies.h"
#include "output/sink.h"
#include "views/views.h"
#include "why/findings.h"

/* False if a sink cannot go on; closing it says why. */
static bool check_sinks(struct sinks *sinks)
{
    const struct sink_status status = sinks_status(sinks);
    if (status.notice != NULL)
        warn_user("%s", status.notice);
    return status.ended == NULL;
}

static bool play_all(const struct options *options, struct inputs *inputs, struct series *series,
                     struct sinks *sinks, struct error *error)
{
    enum next next = NEXT_FOUND;
    for (uint64_t done = 0; options->count == 0 || done < options->count; done++) {
        if (!check_sinks(sinks))
            return true;
        next = series_next(series, error);
        if (next != NEXT_FOUND)
            break;
        sinks_take(sinks, series->frame, false);
        if (!series_is_ready(series))
            sinks_watch(sinks, NULL);
    }
    sinks_watch(sinks, NULL);
    if (next == NEXT_FAILED || !inputs_conclude(inputs, series, error))
        return false;
    /* In the other views, the filter may be meant for a process, a file or a cgroup. */
    const struct schema *table = views[options->view]->table;
    struct error none;
    if ((table == &disk_schema || table == &event_schema) &&
        !wanted_names_check_selection(&inputs->wanted, &none))
        warn_user("%s", none.text);
    return true;
}

static bool print_replay(const struct options *options, struct inputs *inputs, struct error *error)
{
    static struct series series;
    struct sinks sinks = {0};
    const struct sink_setup setup = {options, .replays = true, .own_columns = &series.columns};
    const struct view_filter filter = view_filter_of(options);
    inputs->files.options.needs = view_needs(views[options->view], &filter) |
                                  (options->prometheus != NULL ? table_need(&latency_schema) : 0);
    if (options->prometheus != NULL || views[options->view]->table == &event_schema)
        inputs->files.options.needs |= findings_tables();
    if (inputs->is_recording &&
        (options->log != NULL || options->csv || options->json || options->columns != NULL))
        inputs->files.options.needs |= NEED_TOP;
    bool ok = series_open(&series, &inputs->files, sinks_write_files(options), error);
    if (ok && !options->quiet)
        ok = sinks_open_one(&sinks, &sink_stdout, setup, error);
    if (ok)
        ok = sinks_open_files(&sinks, setup, NULL, error);
    if (ok)
        ok = play_all(options, inputs, &series, &sinks, error);
    ok &= sinks_close(&sinks, ok && check_sinks(&sinks), error_while(ok, error));
    series_close(&series);
    return ok;
}

static bool show_or_print(struct options *options, struct inputs *inputs, struct error *error)
{
    const bool on_screen = output_wants_screen(options, true);
    if (on_screen && sinks_write_files(options))
        return fail_usage(error,
                          "a replay on the screen can go back, so it writes no file; add --quiet");
    if (on_screen)
        return replay_screen_run(options, &inputs->files, error);
    const struct schema *table = views[options->view]->table;
    if (table != &disk_schema && table != &event_schema && !inputs->is_recording)
        return fail_usage(error, "only a recording holds that table; for a log's processes, try "
                                 "--columns time,device,top");
    return print_replay(options, inputs, error);
}

static bool run(struct options *options, int *status, struct error *error)
{
    struct inputs inputs;
    *status = EXIT_DONE;
    const bool ok =
        inputs_from_arguments(options, &inputs, error) && show_or_print(options, &inputs, error);
    inputs_free(&inputs);
    return ok;
}

const struct command command_replay = {
    "replay",
    FOR_REPLAY,
    "  dmon replay --from 03:00         the service's recording; n: next finding\n"
    "  dmon replay disk.csv -B sda      print one device, as gstat does\n"
    "  dmon replay capture.txt --csv    turn copies of /proc/diskstats into a log\n",
    "dmon replay [FILE ...|DIR] [OPTIONS] [DEVICE ...]    FILE may be .gz or -",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
