/* dmon replay: shows or prints a log or a capture. */
#include "cli/commands.h"
#include "cli/inputs.h"
#include "formats/write/log_writer.h"
#include "formats/write/prometheus.h"
#include "loop/replay_screen.h"
#include "sinks/stdout.h"

enum { PRINT_AT_BYTES = 65536, KEPT_FINDINGS = 64 };

struct replay {
    const struct options *options;
    struct inputs *inputs;
    struct series series;
    struct printer printer;
    struct buf out, sample, metrics;
    struct log_writer log;
    struct listing selected;
    struct prometheus_totals totals;
    struct findings findings;
};

static bool write_files(struct replay *replay, const struct frame *frame, struct error *error)
{
    const struct options *options = replay->options;
    if (options->prometheus != NULL) {
        replay->metrics.length = 0;
        findings_take(&replay->findings, frame);
        prometheus_take(&replay->totals, &options->selection, frame);
        prometheus_add_devices(&replay->metrics, &replay->totals);
        prometheus_add_findings(&replay->metrics, &replay->findings);
    }
    if (options->log == NULL)
        return true;
    selection_fill(&options->selection, (struct arrangement){0}, frame, &replay->selected);
    replay->sample.length = 0;
    format_csv.page(&replay->sample, &(struct page){.listing = &replay->selected});
    return log_writer_append(&replay->log, buf_text(&replay->sample), NULL, error);
}

static bool flush(struct replay *replay, struct error *error)
{
    const bool printed = print_all(&replay->out, error);
    replay->out.length = 0;
    return printed;
}

static void play_all(struct replay *replay, struct error *error)
{
    const struct options *options = replay->options;
    struct error later;
    bool going = true;
    if (!options->quiet)
        printer_begin(&replay->printer, &replay->out);
    for (uint64_t done = 0; going && (options->count == 0 || done < options->count); done++) {
        if (series_next(&replay->series, error) != NEXT_FOUND)
            break;
        const struct frame *frame = replay->series.frame;
        wanted_names_take(&replay->inputs->wanted, frame);
        if (!options->quiet)
            printer_take(&replay->printer, frame, NULL,
                         options->interval_ns > 0 ? seconds_of(options->interval_ns)
                                                  : frame->interval_s,
                         &replay->out);
        if (options->log != NULL || options->prometheus != NULL)
            going = write_files(replay, frame, error);
        if (going && (replay->out.length >= PRINT_AT_BYTES || !series_is_ready(&replay->series)))
            going = flush(replay, error);
    }
    flush(replay, error->text[0] == '\0' ? error : &later);
    if (going && error->text[0] == '\0')
        inputs_conclude(replay->inputs, &replay->series, error);
    if (options->prometheus != NULL && error->text[0] == '\0')
        output_replace(options->prometheus, &replay->metrics, MODE_PUBLIC, error);
}

static void print_replay(const struct options *options, struct inputs *inputs, struct error *error)
{
    static struct replay replay;
    replay.options = options;
    replay.inputs = inputs;
    replay.log.fd = replay.log.where.directory = -1;
    replay.findings = (struct findings){
        .most = KEPT_FINDINGS, .selection = &options->selection, .keeps_latest = true};
    replay.totals.keeps_absent = true;
    log_columns(&replay.selected.columns);
    if (series_open(&replay.series, &inputs->files,
                    options->log != NULL || options->prometheus != NULL, error) &&
        printer_open(&replay.printer, options, &replay.series.columns, error) &&
        (options->log == NULL ||
         log_writer_open(&replay.log, options->log, options->log_size, error))) {
        if (replay.log.repaired)
            warn_user("%s: its last line was torn, and has been cut off", options->log);
        play_all(&replay, error);
    }
    log_writer_close(&replay.log);
    printer_close(&replay.printer);
    series_close(&replay.series);
    listing_free(&replay.selected);
    prometheus_totals_free(&replay.totals);
    findings_free(&replay.findings);
    buf_free(&replay.out);
    buf_free(&replay.sample);
    buf_free(&replay.metrics);
}

static void show_or_print(struct options *options, struct inputs *inputs, struct error *error)
{
    const bool on_screen = output_wants_screen(options, true);
    if (on_screen && (options->log != NULL || options->prometheus != NULL))
        error_set(error, 0, true,
                  "a replay on the screen can go back, so it writes no file; add --quiet");
    else if (on_screen)
        replay_screen_run(options, inputs, error);
    else if (options->view == VIEW_PROCS)
        error_set(error, 0, true,
                  "a file holds no table of processes; try --columns time,device,top");
    else
        print_replay(options, inputs, error);
}

static int run(struct options *options, struct error *error)
{
    struct inputs inputs;
    if (inputs_from_arguments(options, &inputs, error))
        show_or_print(options, &inputs, error);
    inputs_free(&inputs);
    return EXIT_DONE;
}

const struct command command_replay = {
    "replay",
    FOR_REPLAY,
    "  dmon replay disk.csv             watch it; n jumps to the next finding\n"
    "  dmon replay disk.csv -B sda      print one device, as gstat does\n"
    "  dmon replay capture.txt --csv    turn copies of /proc/diskstats into a log\n",
    "dmon replay FILE ... [OPTIONS] [DEVICE ...]     FILE may be gzipped, or -",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
