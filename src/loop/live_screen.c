#include "loop/live_screen.h"

#include "collect/block/lookup.h"
#include "loop/probe_menu.h"
#include "loop/screen.h"
#include "model/latency_totals.h"
#include "util/text.h"

#define KEY_PATIENCE_NS (100 * NS_PER_MS)
#define LOG_PATIENCE_NS (500 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (3600 * NS_PER_S)
enum { KEPT_FINDINGS = 64 };

struct live_screen {
    struct monitor monitor;
    struct screen screen;
    struct probe_menu menu;
    struct history history;
    struct trends trends;
    struct findings findings; /* of every device, since keys change the selection */
    struct timeline notes;
    struct name_map latency_totals;
    struct device_details details;
    char log_path[PATH_MAX];
    struct ui_data data;
};

/* There is one terminal, and so one screen. */
static struct live_screen the_screen;

static void take_frame(void *state, const struct frame *frame)
{
    (void)state;
    struct live_screen *live = &the_screen;
    history_add(&live->history, frame);
    trends_take(&live->trends, frame);
    findings_take(&live->findings, frame);
    findings_refresh(&live->findings);
    timeline_advance(&live->notes, frame);
    latency_totals_take(&live->latency_totals, frame);
    live->screen.dirty |= live->screen.ui == NULL || !ui_is_paused(live->screen.ui);
}

static void amend_frame(void *state, const struct frame *frame)
{
    (void)state;
    history_replace_last(&the_screen.history, frame);
    the_screen.screen.dirty = true;
}

static const struct sink sink_screen = {.state_size = 1, .take = take_frame, .amend = amend_frame};

static void find_target(struct live_screen *live, const char *device)
{
    const struct frame *frame = &live->monitor.collection.sampler.frame;
    const struct disk_row *row = frame_find(frame, device);
    char target[PATH_MAX] = ".";
    if (row != NULL && row->type != TYPE_TOTAL && live->monitor.collection.sampler.root.own)
        lookup_probe_target(device, target);
    if (target[0] == '\0')
        ui_say(live->screen.ui, "dmon may write nowhere on %s; e names a file there to read.",
               device);
    ui_offer_target(live->screen.ui,
                    text_or(target, text_or(row != NULL ? row->mount : NULL, ".")));
}

static bool toggle_log(struct monitor *monitor, const char *path, struct error *error)
{
    struct open_sink *log = sinks_find(&monitor->sinks, &sink_log);
    if (log == NULL) {
        const struct sink_setup setup = {monitor->options, path, .patience_ns = LOG_PATIENCE_NS};
        text_copy(the_screen.log_path, sizeof the_screen.log_path, path);
        return sinks_open_one(&monitor->sinks, &sink_log, setup, error);
    }
    monitor_flush_notes(monitor);
    return sink_close(log, false, error);
}

static void say_shortfall(struct live_screen *live)
{
    const struct tracer *tracer = monitor_tracer(&live->monitor);
    if (tracer != NULL && tracer_shortfall(tracer)[0] != '\0')
        ui_say(live->screen.ui, "%s", tracer_shortfall(tracer));
}

static bool toggle_trace(struct live_screen *live, struct error *error)
{
    live->monitor.wishes.needs ^= NEED_TRACER;
    if (!monitor_adjust(&live->monitor, error)) {
        live->monitor.wishes.needs ^= NEED_TRACER;
        return false;
    }
    say_shortfall(live);
    return true;
}

static bool choose_interval(struct live_screen *live, int64_t interval_ns, struct error *error)
{
    live->screen.saved.interval_ns = interval_ns;
    return monitor_set_interval(&live->monitor, interval_ns, error);
}

static bool try_request(struct live_screen *live, const struct request *request,
                        struct error *error)
{
    struct monitor *monitor = &live->monitor;
    switch (request->kind) {
    case REQUEST_HALVE:
        return choose_interval(live, MAX(monitor->interval_ns / 2, NS_PER_MS), error);
    case REQUEST_DOUBLE:
        return monitor->interval_ns > LONGEST_INTERVAL_NS ||
               choose_interval(live, monitor->interval_ns * 2, error);
    case REQUEST_LOG:
        return toggle_log(monitor, request->text, error);
    case REQUEST_MARK:
        monitor_note(monitor, "mark", request->text);
        ui_say(live->screen.ui, "Marked.");
        return true;
    case REQUEST_TRACE:
        return toggle_trace(live, error);
    case REQUEST_DETAILS:
        lookup_details(monitor->options->sysroot, request->text, &live->details);
        return true;
    case REQUEST_FIND_TARGET:
        find_target(live, request->text);
        return true;
    case REQUEST_PROBE:
        return probe_menu_start(&live->menu, (size_t)request->number, request->text,
                                &request->probe, error);
    case REQUEST_CANCEL_PROBE:
        probe_job_cancel(&live->menu.job, KEY_PATIENCE_NS);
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
    const struct sink_status status = monitor_status(monitor);
    if (status.notice != NULL)
        ui_say(live->screen.ui, "%s", status.notice);
    /* The user can start another log; any other file was the command line's reason to run. */
    if (status.ended == &sink_log && !toggle_log(monitor, "", &error))
        ui_say(live->screen.ui, "%s", error.text);
    live->screen.quit |= status.ended != NULL && status.ended != &sink_log;
    live->screen.dirty |= live->menu.job.changed || status.notice != NULL ||
                          (status.trouble == NULL) != (data->trouble[0] == '\0');
    live->menu.job.changed = false;
    data->latency_totals = monitor_tracer(monitor) != NULL ? &live->latency_totals : NULL;
    data->interval_s = seconds_of(monitor->interval_ns);
    data->log_path = sinks_find(&monitor->sinks, &sink_log) != NULL ? live->log_path : NULL;
    text_copy(data->trouble, sizeof data->trouble, text_or(status.trouble, ""));
}

static void carry_out(void *context, const struct request *request)
{
    struct live_screen *live = context;
    struct error error;
    if (!try_request(live, request, &error))
        ui_say(live->screen.ui, "%s", error.text);
    refresh_data(live);
}

static bool loop(struct live_screen *live, struct error *error)
{
    struct monitor *monitor = &live->monitor;
    history_add(&live->history, &monitor->collection.sampler.frame);
    monitor_lock_memory();
    say_shortfall(live);
    while (!live->screen.quit && !monitor_is_done(monitor)) {
        struct poller poller = {0};
        refresh_data(live);
        screen_turn(&live->screen, &poller);
        /* A view that has just opened gets its tables now, not an interval later. */
        monitor->wishes.watched_needs = ui_needs(live->screen.ui);
        monitor->wishes.opened_pid = ui_opened_pid(live->screen.ui);
        probe_job_watch(&live->menu.job, &poller);
        if (!monitor_adjust(monitor, error) || !monitor_turn(monitor, &poller, error))
            return false;
    }
    return true;
}

/* A saved interval would change what goes into a file. */
static bool take_saved_interval(struct live_screen *live, const struct options *options,
                                struct error *error)
{
    const int64_t saved_ns = live->screen.saved.interval_ns;
    if (saved_ns == 0 || options->interval_ns > 0 || sinks_write_files(options))
        return true;
    return monitor_set_interval(&live->monitor, MIN(saved_ns, 2 * LONGEST_INTERVAL_NS), error);
}

static bool open_all(struct live_screen *live, const struct options *options, struct error *error)
{
    if (!screen_prepare(&live->screen, options, error))
        return false;
    if (!sinks_open_one(&live->monitor.sinks, &sink_screen, (struct sink_setup){.options = options},
                        error))
        return false;
    return monitor_open(&live->monitor, options, NULL, error) &&
           take_saved_interval(live, options, error) &&
           screen_open(&live->screen, &live->data, error);
}

bool live_screen_run(const struct options *options, struct error *error)
{
    struct live_screen *live = &the_screen;
    live->monitor.wishes.watched_needs = UI_CONSTANT_NEEDS | NEED_READ_AHEAD;
    live->monitor.shows_any_device = true;
    live->screen = (struct screen){.carry_out = carry_out, .context = live};
    live->menu.job.monitor = &live->monitor;
    probe_menu_make(&live->menu);
    live->data = (struct ui_data){.history = &live->history,
                                  .trends = &live->trends,
                                  .probes = live->menu.offers,
                                  .probe_count = live->menu.count,
                                  .log_name = options->log,
                                  .findings = &live->findings,
                                  .notes = &live->notes,
                                  .details = &live->details,
                                  .records = options->record != NULL};
    live->findings = (struct findings){.most = KEPT_FINDINGS, .keeps_latest = true};
    text_copy(live->log_path, sizeof live->log_path, text_or(options->log, ""));
    bool ok = open_all(live, options, error) && loop(live, error);
    screen_close(&live->screen);
    probe_job_cancel(&live->menu.job, KEY_PATIENCE_NS);
    ok &= monitor_close(&live->monitor, error_while(ok, error));
    probe_menu_free(&live->menu);
    trends_clear(&live->trends);
    findings_free(&live->findings);
    timeline_free(&live->notes);
    name_map_clear(&live->latency_totals);
    history_clear(&live->history);
    return ok;
}
