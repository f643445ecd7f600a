#include "loop/live_screen.h"

#include "collect/block/lookup.h"
#include "loop/probe_job.h"
#include "loop/screen.h"
#include "util/text.h"

#define KEY_PATIENCE_NS (100 * NS_PER_MS)
#define LOG_PATIENCE_NS (500 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (3600 * NS_PER_S)
enum { MOST_PROBES = 32 };

struct console {
    struct monitor monitor;
    struct screen screen;
    struct probe_job job;
    struct history history;
    struct findings findings; /* of every device, since keys change the selection */
    struct device_details details;
    struct probe_about menu[MOST_PROBES];
    struct offer {
        const struct probe *probe;
        bool write;
        char name[PROBE_WORD];
    } offers[MOST_PROBES];
    struct world world;
};

static void on_frame(void *context, const struct frame *frame)
{
    struct console *console = context;
    history_add(&console->history, frame);
    findings_take(&console->findings, frame);
    findings_refresh(&console->findings);
    console->screen.dirty |= console->screen.ui == NULL || !ui_is_paused(console->screen.ui);
}

static void on_scan(void *context)
{
    ((struct console *)context)->screen.dirty = true;
}

static void find_target(struct console *console, const char *device)
{
    const struct frame *frame = &console->monitor.sampler.frame;
    const struct row *row = frame_find(frame, device);
    char target[PATH_MAX] = ".";
    if (row != NULL && row->type != TYPE_TOTAL && console->monitor.sampler.root.own)
        lookup_probe_target(device, target);
    ui_offer_target(console->screen.ui, target);
}

static bool start_probe(struct console *console, const struct request *request, struct error *error)
{
    const struct offer *offer = &console->offers[request->number];
    struct probe_request wanted = {.probe = offer->probe, .write = offer->write};
    text_copy(wanted.target, sizeof wanted.target, request->text);
    if (probe_job_is_running(&console->job))
        return fail(error, "A probe is running; Esc cancels it.");
    return probe_job_start(&console->job, &wanted, error);
}

static bool toggle_log(struct console *console, const char *path, struct error *error)
{
    struct monitor *monitor = &console->monitor;
    if (path[0] == '\0')
        return monitor_stop_log(monitor, error);
    if (!monitor_start_log(monitor, path, LOG_PATIENCE_NS, error))
        return false;
    if (monitor->logger.repaired)
        ui_say(console->screen.ui, "%s: its last line was torn, and has been cut off", path);
    return true;
}

static void say_shortfall(struct console *console)
{
    if (console->monitor.tracer != NULL)
        ui_say(console->screen.ui, "%s", tracer_shortfall(console->monitor.tracer));
}

static bool try_request(struct console *console, const struct request *request, struct error *error)
{
    struct monitor *monitor = &console->monitor;
    switch (request->kind) {
    case REQUEST_HALVE:
        return monitor_set_interval(monitor, MAX(monitor->interval_ns / 2, NS_PER_MS), error);
    case REQUEST_DOUBLE:
        return monitor->interval_ns > LONGEST_INTERVAL_NS ||
               monitor_set_interval(monitor, monitor->interval_ns * 2, error);
    case REQUEST_LOG:
        return toggle_log(console, request->text, error);
    case REQUEST_MARK:
        monitor_note(monitor, "mark", request->text);
        ui_say(console->screen.ui, "Marked.");
        return true;
    case REQUEST_TRACE:
        if (!monitor_toggle_trace(monitor, error))
            return false;
        say_shortfall(console);
        return true;
    case REQUEST_DETAILS:
        lookup_details(monitor->options->sysroot, request->text, &console->details);
        return true;
    case REQUEST_FIND_TARGET:
        find_target(console, request->text);
        return true;
    case REQUEST_PROBE:
        return start_probe(console, request, error);
    case REQUEST_CANCEL_PROBE:
        probe_job_cancel(&console->job, KEY_PATIENCE_NS);
        return true;
    default:
        return true;
    }
}

static void refresh_world(struct console *console)
{
    struct monitor *monitor = &console->monitor;
    struct world *world = &console->world;
    struct error error;
    if (monitor->logger.refused && !monitor_stop_log(monitor, &error))
        ui_say(console->screen.ui, "%s", error.text);
    const char *trouble = monitor_trouble(monitor);
    console->screen.dirty |=
        console->job.changed || (trouble == NULL) != (world->log_trouble == NULL);
    console->job.changed = false;
    world->latencies = monitor->tracer != NULL ? tracer_latencies(monitor->tracer) : NULL;
    world->probe = console->job.result;
    world->interval_s = seconds_of(monitor->interval_ns);
    world->log_path = monitor->logger.path;
    world->log_trouble = trouble;
}

static void carry_out(void *context, const struct request *request)
{
    struct console *console = context;
    struct error error;
    if (!try_request(console, request, &error))
        ui_say(console->screen.ui, "%s", error.text);
    refresh_world(console);
}

/* A view that has just opened gets its processes or files now, not an interval later. */
static void follow_needs(struct console *console)
{
    struct monitor *monitor = &console->monitor;
    const uint32_t needs = ui_needs(console->screen.ui);
    const int32_t opened_pid = ui_opened_pid(console->screen.ui);
    const bool wants_more = (needs & ~monitor->needs) != 0 || opened_pid != monitor->opened_pid;
    monitor->needs = needs;
    monitor->opened_pid = opened_pid;
    if (wants_more)
        monitor_scan_now(monitor);
}

static void loop(struct console *console, struct error *error)
{
    monitor_lock_memory();
    say_shortfall(console);
    for (bool running = true;
         running && !console->screen.quit && !monitor_is_done(&console->monitor);) {
        struct poller poller = {0};
        refresh_world(console);
        screen_turn(&console->screen, &poller);
        follow_needs(console);
        probe_job_watch(&console->job, &poller);
        running = monitor_turn(&console->monitor, &poller, error);
    }
}

/* Each probe, and then once more each that can write instead of read. */
static void make_menu(struct console *console)
{
    size_t count = 0;
    for (size_t i = 0; i < 2 * probe_count && count < MOST_PROBES; i++) {
        const struct probe *probe = probes[i < probe_count ? i : i - probe_count];
        struct offer *offer = &console->offers[count];
        *offer = (struct offer){.probe = probe, .write = i >= probe_count};
        text_format(offer->name, sizeof offer->name, "%s-w", probe->about.name);
        if (!offer->write)
            console->menu[count++] = probe->about;
        else if ((probe->takes & TAKES_WRITE) != 0)
            console->menu[count++] = (struct probe_about){
                offer->name, "The same probe with --write: synchronous writes", true};
    }
    console->world.probes = console->menu;
    console->world.probe_count = count;
}

void console_run(const struct options *options, struct error *error)
{
    static struct console console;
    console.monitor = (struct monitor){.needs = NEED_LABELS | NEED_MEMORY | NEED_READ_AHEAD,
                                       .on_frame = on_frame,
                                       .on_scan = on_scan,
                                       .context = &console};
    console.screen = (struct screen){.carry_out = carry_out, .context = &console};
    console.job.monitor = &console.monitor;
    console.world = (struct world){.history = &console.history,
                                   .findings = &console.findings,
                                   .scan = &console.monitor.processes,
                                   .details = &console.details};
    console.findings = (struct findings){.most = LIVE_FINDINGS, .keeps_latest = true};
    make_menu(&console);
    if (screen_prepare(&console.screen, options, error) &&
        monitor_open(&console.monitor, options, true, error) &&
        screen_open(&console.screen, &console.world, error)) {
        history_add(&console.history, &console.monitor.sampler.frame);
        loop(&console, error);
    }
    screen_close(&console.screen);
    probe_job_cancel(&console.job, KEY_PATIENCE_NS);
    monitor_close(&console.monitor, error);
    probe_job_free(&console.job);
    findings_free(&console.findings);
    history_clear(&console.history);
}
