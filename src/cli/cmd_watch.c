/* dmon: watches the machine, on the screen or as printed samples. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "collect/block/lookup.h"
#include "loop/live_screen.h"
#include "loop/monitor.h"
#include "sinks/stdout.h"
#include "sinks/stdout_relay.h"
#include "util/clock.h"
#include "util/nonblocking_writer.h"
#include "util/signals.h"

/* With this much unread, stdout gives way to the log; without a log, sampling waits for the reader.
 */
#define MOST_UNREAD (4 * MIB)
#define SCAN_PATIENCE_NS (2 * NS_PER_S)
#define ENDING_PATIENCE_NS (200 * NS_PER_MS)

struct batch {
    struct monitor monitor;
    struct printer printer;
    struct nonblocking_writer writer;
    uint64_t unprinted;
    int output_failure;
    bool troubled, said_hidden;
};

static void say_once(struct batch *batch)
{
    struct monitor *monitor = &batch->monitor;
    const char *trouble = monitor_trouble(monitor);
    if (trouble != NULL && !batch->troubled)
        warn_user("%s", trouble);
    batch->troubled = trouble != NULL;
    if ((monitor->needs & NEED_PROCESSES) == 0)
        return;
    if (!monitor->processes_fresh)
        warn_user("%s", monitor->processes.trouble[0] != '\0'
                            ? monitor->processes.trouble
                            : "the scan of processes is late, so this sample has none");
    else if (monitor->processes.some_hidden && !batch->said_hidden)
        warn_user("other users' processes are unknown; run as root to see them");
    batch->said_hidden |= monitor->processes_fresh;
}

static void on_frame(void *context, const struct frame *frame)
{
    struct batch *batch = context;
    const struct monitor *monitor = &batch->monitor;
    const bool writes_files = monitor->logger.path != NULL || monitor->exporter.path != NULL;
    say_once(batch);
    if (monitor->options->quiet)
        return;
    if (batch->writer.pending.length > MOST_UNREAD && writes_files) {
        batch->unprinted++;
        return;
    }
    printer_take(&batch->printer, frame, monitor->processes_fresh ? &monitor->processes : NULL,
                 seconds_of(monitor->interval_ns), &batch->writer.pending);
    const bool waits = batch->writer.pending.length > MOST_UNREAD && !writes_files;
    if (!(waits ? nonblocking_writer_drain(&batch->writer, INT64_MAX)
                : nonblocking_writer_push(&batch->writer)))
        batch->output_failure = errno;
}

static void on_writable(void *context, int16_t events)
{
    (void)events;
    struct batch *batch = context;
    if (!nonblocking_writer_push(&batch->writer))
        batch->output_failure = errno;
}

static void loop(struct batch *batch, struct error *error)
{
    struct monitor *monitor = &batch->monitor;
    bool running = true;
    if (monitor->tracer != NULL && tracer_shortfall(monitor->tracer)[0] != '\0')
        warn_user("%s", tracer_shortfall(monitor->tracer));
    monitor_lock_memory();
    while (running && !monitor_is_done(monitor) && !signals_ending() &&
           batch->output_failure == 0 && !monitor->logger.refused) {
        struct poller poller = {0};
        if (batch->writer.pending.length > 0)
            poller_add(&poller, batch->writer.fd, POLLOUT, on_writable, batch);
        running = monitor_turn(monitor, &poller, error);
    }
}

static void run_batch(const struct options *options, struct error *error)
{
    static struct batch batch;
    batch.monitor = (struct monitor){.on_frame = on_frame, .context = &batch};
    if (!printer_open(&batch.printer, options, NULL, error))
        return;
    batch.monitor.needs = options->quiet ? 0 : printer_needs(&batch.printer);
    /* A table of processes is nothing without its scan; but a log must not wait for one. */
    if ((batch.monitor.needs & NEED_PROCESSES) != 0 && options->log == NULL &&
        options->prometheus == NULL)
        batch.monitor.scan_patience_ns = SCAN_PATIENCE_NS;
    if ((batch.monitor.needs & NEED_TRACE) != 0 && options->columns != NULL && !options->trace)
        warn_user("some of these columns stay empty without --trace");
    relay_begin();
    if (!nonblocking_writer_open(&batch.writer, STDOUT_FILENO))
        batch.output_failure = errno;
    else if (signals_catch_endings(error) && monitor_open(&batch.monitor, options, true, error))
        loop(&batch, error);
    monitor_close(&batch.monitor, error);
    if (batch.output_failure == 0 &&
        !nonblocking_writer_drain(
            &batch.writer, signals_ending() ? clock_now_ns() + ENDING_PATIENCE_NS : INT64_MAX))
        batch.output_failure = errno;
    if (batch.unprinted > 0)
        warn_user("%" PRIu64 " samples were logged but not printed, since stdout was not read",
                  batch.unprinted);
    if (batch.output_failure != 0 && batch.output_failure != EPIPE &&
        batch.output_failure != ECONNRESET)
        error_set(error, batch.output_failure, false, "cannot write to stdout");
    struct error later;
    relay_finish_stdout(error->text[0] == '\0' ? error : &later);
    nonblocking_writer_close(&batch.writer);
    printer_close(&batch.printer);
}

static int run(struct options *options, struct error *error)
{
    if (!outputs_check(options, NULL, 0, error))
        return EXIT_FAILED;
    for (size_t i = 0; i < options->argument_count; i++)
        if (!lookup_select(options->sysroot, options->arguments[i], &options->selection, error))
            return EXIT_FAILED;
    if (output_wants_screen(options, false))
        live_screen_run(options, error);
    else if (options->view == VIEW_PROBES && !options->quiet) /* live, that view is its menu */
        return options_inform(options, error);
    else if (options->log_size > 0 && options->log == NULL)
        error_set(error, 0, true, "--log-size needs --log");
    else
        run_batch(options, error);
    return EXIT_DONE;
}

const struct command command_watch = {
    "",
    FOR_WATCH,
    "  dmon                          watch every disk; ? shows the keys\n"
    "  dmon -B -I 500ms /var/lib     print the devices under a path, as gstat does\n"
    "  dmon --quiet --log disk.csv   log all night; 'dmon report disk.csv' explains\n"
    "  dmon probe /data              what is this storage good and bad at?\n",
    "dmon [OPTIONS] [DEVICE|PATH ...]\n"
    "       dmon probe|run|files|replay|report ...   each has its own --help",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
