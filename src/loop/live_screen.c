#include "loop/live_screen.h"

#include "collect/block/lookup.h"
#include "loop/probe_job.h"
#include "loop/screen.h"
#include "util/text.h"

#define KEY_PATIENCE_NS (100 * NS_PER_MS)
#define LOG_PATIENCE_NS (500 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (3600 * NS_PER_S)
enum { MOST_PROBES = 32 };

struct live_screen {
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
    struct ui_data data;
};

static void on_frame(void *context, const struct frame *frame)
{
    struct live_screen *live = context;
    history_add(&live->history, frame);
    findings_take(&live->findings, frame);
    findings_refresh(&live->findings);
    live->screen.dirty |= live->screen.ui == NULL || !ui_is_paused(live->screen.ui);
}

static void on_scan(void *context)
{
    ((struct live_screen *)context)->screen.dirty = true;
}

static void find_target(struct live_screen *live, const char *device)
{
    const struct frame *frame = &live->monitor.sampler.frame;
    const struct disk_row *row = frame_find(frame, device);
    char target[PATH_MAX] = ".";
    if (row != NULL && row->type != TYPE_TOTAL && live->monitor.sampler.root.own)
        lookup_probe_target(device, target);
    ui_offer_target(live->screen.ui, target);
}

static bool start_probe(struct live_screen *live, const struct request *request,
                        struct error *error)
{
    const struct offer *offer = &live->offers[request->number];
    struct probe_request wanted = {.probe = offer->probe, .write = offer->write};
    text_copy(wanted.target, sizeof wanted.target, request->text);
    if (probe_job_is_running(&live->job))
        return fail(error, "A probe is running; Esc cancels it.");
    return probe_job_start(&live->job, &wanted, error);
}

static bool toggle_log(struct live_screen *live, const char *path, struct error *error)
{
    struct monitor *monitor = &live->monitor;
    if (path[0] == '\0')
        return monitor_stop_log(monitor, error);
    if (!monitor_start_log(monitor, path, LOG_PATIENCE_NS, error))
        return false;
    if (monitor->logger.repaired)
        ui_say(live->screen.ui, "%s: its last line was torn, and has been cut off", path);
    return true;
}

static void say_shortfall(struct live_screen *live)
{
    if (live->monitor.tracer != NULL)
        ui_say(live->screen.ui, "%s", tracer_shortfall(live->monitor.tracer));
}

static bool try_request(struct live_screen *live, const struct request *request,
                        struct error *error)
{
    struct monitor *monitor = &live->monitor;
    switch (request->kind) {
    case REQUEST_HALVE:
        return monitor_set_interval(monitor, MAX(monitor->interval_ns / 2, NS_PER_MS), error);
    case REQUEST_DOUBLE:
        return monitor->interval_ns > LONGEST_INTERVAL_NS ||
               monitor_set_interval(monitor, monitor->interval_ns * 2, error);
    case REQUEST_LOG:
        return toggle_log(live, request->text, error);
    case REQUEST_MARK:
        monitor_note(monitor, "mark", request->text);
        ui_say(live->screen.ui, "Marked.");
        return true;
    case REQUEST_TRACE:
        if (!monitor_toggle_trace(monitor, error))
            return false;
        say_shortfall(live);
        return true;
    case REQUEST_DETAILS:
        lookup_details(monitor->options->sysroot, request->text, &live->details);
        return true;
    case REQUEST_FIND_TARGET:
        find_target(live, request->text);
        return true;
    case REQUEST_PROBE:
        return start_probe(live, request, error);
    case REQUEST_CANCEL_PROBE:
        probe_job_cancel(&live->job, KEY_PATIENCE_NS);
        return true;
    default:
        return true;
    }
}

static void refresh_data(struct live_screen *live)
{
    struct monitor *monitor = &live->monitor;
    struct ui_data *data = &live->data;
    struct error error;
    if (monitor->logger.refused && !monitor_stop_log(monitor, &error))
        ui_say(live->screen.ui, "%s", error.text);
    const char *trouble = monitor_trouble(monitor);
    live->screen.dirty |= live->job.changed || (trouble == NULL) != (data->log_trouble == NULL);
    live->job.changed = false;
    data->latencies = monitor->tracer != NULL ? tracer_latencies(monitor->tracer) : NULL;
    data->probe = live->job.result;
    data->interval_s = seconds_of(monitor->interval_ns);
    data->log_path = monitor->logger.path;
    data->log_trouble = trouble;
}

static void carry_out(void *context, const struct request *request)
{
    struct live_screen *live = context;
    struct error error;
    if (!try_request(live, request, &error))
        ui_say(live->screen.ui, "%s", error.text);
    refresh_data(live);
}

/* A view that has just opened gets its processes or files now, not an interval later. */
static void follow_needs(struct live_screen *live)
{
    struct monitor *monitor = &live->monitor;
    const uint32_t needs = ui_needs(live->screen.ui);
    const int32_t opened_pid = ui_opened_pid(live->screen.ui);
    const bool wants_more = (needs & ~monitor->needs) != 0 || opened_pid != monitor->opened_pid;
    monitor->needs = needs;
    monitor->opened_pid = opened_pid;
    if (wants_more)
        monitor_scan_now(monitor);
}

static void loop(struct live_screen *live, struct error *error)
{
    monitor_lock_memory();
    say_shortfall(live);
    for (bool running = true; running && !live->screen.quit && !monitor_is_done(&live->monitor);) {
        struct poller poller = {0};
        refresh_data(live);
        screen_turn(&live->screen, &poller);
        follow_needs(live);
        probe_job_watch(&live->job, &poller);
        running = monitor_turn(&live->monitor, &poller, error);
    }
}

/* Each probe, and then once more each that can write instead of read. */
static void make_menu(struct live_screen *live)
{
    size_t count = 0;
    for (size_t i = 0; i < 2 * probe_count && count < MOST_PROBES; i++) {
        const struct probe *probe = probes[i < probe_count ? i : i - probe_count];
        struct offer *offer = &live->offers[count];
        *offer = (struct offer){.probe = probe, .write = i >= probe_count};
        text_format(offer->name, sizeof offer->name, "%s-w", probe->about.name);
        if (!offer->write)
            live->menu[count++] = probe->about;
        else if ((probe->takes & TAKES_WRITE) != 0)
            live->menu[count++] = (struct probe_about){
                offer->name, "The same probe with --write: synchronous writes", true};
    }
    live->data.probes = live->menu;
    live->data.probe_count = count;
}

void live_screen_run(const struct options *options, struct error *error)
{
    static struct live_screen live;
    live.monitor = (struct monitor){.needs = NEED_LABELS | NEED_MEMORY | NEED_READ_AHEAD,
                                    .on_frame = on_frame,
                                    .on_scan = on_scan,
                                    .context = &live};
    live.screen = (struct screen){.carry_out = carry_out, .context = &live};
    live.job.monitor = &live.monitor;
    live.data = (struct ui_data){.history = &live.history,
                                 .findings = &live.findings,
                                 .scan = &live.monitor.processes,
                                 .details = &live.details};
    live.findings = (struct findings){.most = LIVE_FINDINGS, .keeps_latest = true};
    make_menu(&live);
    if (screen_prepare(&live.screen, options, error) &&
        monitor_open(&live.monitor, options, true, error) &&
        screen_open(&live.screen, &live.data, error)) {
        history_add(&live.history, &live.monitor.sampler.frame);
        loop(&live, error);
    }
    screen_close(&live.screen);
    probe_job_cancel(&live.job, KEY_PATIENCE_NS);
    monitor_close(&live.monitor, error);
    probe_job_free(&live.job);
    findings_free(&live.findings);
    history_clear(&live.history);
}
