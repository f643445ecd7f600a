#include "loop/live_screen.h"

#include <unistd.h>

#include "collect/block/lookup.h"
#include "loop/headroom_test.h"
#include "loop/probe_menu.h"
#include "loop/recall.h"
#include "loop/screen.h"
#include "model/latency_totals.h"
#include "model/tables/events.h"
#include "output/recording.h"
#include "util/clock.h"
#include "util/text.h"

#define KEY_PATIENCE_NS (100 * NS_PER_MS)
#define LOG_PATIENCE_NS (500 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (3600 * NS_PER_S)
#define ROOT_NOTICE "As root, dmon would also see other users' processes, and time each wait."
#define ROOT_NOTICE_NS (5 * NS_PER_S)
enum { KEPT_FINDINGS = 64 };

struct live_screen {
    struct monitor monitor;
    struct screen screen;
    struct probe_menu menu;
    struct history history;
    struct trends trends;
    struct findings findings; /* of every device, since keys change the selection */
    struct timeline notes;
    struct recall recall;
    struct headroom_test test;
    struct frame noted;
    int64_t test_ends_ns, began_ns;
    bool has_asked_for_day;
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
    headroom_test_take(&live->test, frame);
    if (live->test.is_running)
        monitor_note(&live->monitor, EVENT_OF_WHY, "aside");
    if (frame_table(frame, &event_schema)->count > 0 && live->test_ends_ns != 0) {
        /* The test's notes are for the verdict, and no events. */
        frame_copy_as_recorded(frame, &live->noted);
        frame = &live->noted;
    }
    if (live->screen.ui != NULL && frame->time.ns - live->began_ns > ROOT_NOTICE_NS)
        ui_take_back(live->screen.ui, ROOT_NOTICE);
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

static bool offer_headroom_test(struct live_screen *live, struct error *error)
{
    struct inquiry inquiry;
    char plan[DEVICE_NAME_MAX + 128];
    if (!live->data.is_privileged)
        return fail(error, "The test for headroom reads the device itself, which needs root.");
    if (live->test.is_running || ui_is_paused(live->screen.ui))
        return fail(error, "The test for headroom needs the present, and one test at a time.");
    ui_inquire(live->screen.ui, &inquiry);
    const bool planned = headroom_test_plan(&live->test, &inquiry, error);
    inquiry_free(&inquiry);
    if (!planned)
        return false;
    headroom_test_describe(&live->test, plan, sizeof plan);
    ui_offer(live->screen.ui, REQUEST_START_HEADROOM,
             "This loads %s. Enter starts it, and any other key does not.", plan);
    return true;
}

/* Samples begin and end with the added reads, whatever the interval. */
static bool start_headroom_test(struct live_screen *live, struct error *error)
{
    monitor_sample_now(&live->monitor);
    if (!headroom_test_start(&live->test, error))
        return false;
    live->test_ends_ns = clock_now_ns() + HEADROOM_TEST_NS;
    monitor_note(&live->monitor, EVENT_OF_WHY, "aside");
    ui_say(live->screen.ui, "Testing %s...", live->test.plan.device);
    return true;
}

static void watch_headroom_test(struct live_screen *live, struct poller *poller)
{
    struct headroom found;
    struct error error;
    if (!live->test.is_running)
        return;
    poller_wake_by(poller, live->test_ends_ns);
    if (clock_now_ns() < live->test_ends_ns)
        return;
    monitor_sample_now(&live->monitor);
    if (headroom_test_judge(&live->test, &live->monitor, &found, &error))
        ui_say(live->screen.ui, "%s: %s.", found.device, found.evidence);
    else
        ui_say(live->screen.ui, "%s", error.text);
    headroom_test_stop(&live->test);
    live->screen.dirty = true;
}

static bool choose_interval(struct live_screen *live, int64_t interval_ns, struct error *error)
{
    live->screen.saved.interval_ns = interval_ns;
    return monitor_set_interval(&live->monitor, interval_ns, error);
}

static void ask_recording(struct live_screen *live, enum recall_kind kind, int64_t time_ns)
{
    const struct disk_row *total = frame_total(&live->monitor.collection.sampler.frame);
    live->has_asked_for_day &= live->recall.worker.pid == 0 || live->recall.kind != RECALL_DAY;
    live->has_asked_for_day |= kind == RECALL_DAY;
    recall_ask(&live->recall, kind, time_ns, total != NULL ? total->host : NULL);
    if (kind == RECALL_MOMENT)
        ui_say(live->screen.ui, "Reading the recording...");
}

static bool go_to(struct live_screen *live, const char *text, struct error *error)
{
    const struct timestamp now = live->monitor.collection.sampler.frame.time;
    struct moment moment;
    if (!screen_parse_time(text, &moment, error))
        return false;
    /* A time of day is the last that has been. */
    const int64_t ns =
        moment_resolve(moment, (struct timestamp){now.ns - NS_PER_DAY, now.offset_s});
    if (ns >= now.ns)
        ui_play_on(live->screen.ui);
    else if (ui_pause_at(live->screen.ui, ns))
        return true;
    else if (live->data.recalls)
        ask_recording(live, RECALL_MOMENT, ns);
    else if (live->recall.worker.pid != 0)
        return fail(error, "That is before the history, and the recording has not answered yet.");
    else
        return fail(error, "That is before the history, and there is no recording to read.");
    return true;
}

/* The snapshot that dmon began with has no rates, and would be a blank between the two. */
static void put_past_first(struct live_screen *live, struct history *past)
{
    if (past->end == past->first)
        return;
    if (live->history.first == 0 && live->history.end > 1)
        history_drop_first(&live->history);
    history_add_all(past, &live->history);
    history_clear(&live->history);
    live->history = *past;
    *past = (struct history){0};
}

static void take_recalled(struct live_screen *live)
{
    struct recall *recall = &live->recall;
    struct ui *ui = live->screen.ui;
    const bool has_samples = recall->history.end > recall->history.first;
    recall->is_answered = false;
    live->data.recalls = recall->is_readable;
    live->screen.dirty = true;
    if (recall->trouble[0] != '\0' || recall->kind == RECALL_MOMENT)
        ui_say(ui, "%s", recall->trouble);
    if (recall->kind != RECALL_MOMENT) {
        put_past_first(live, &recall->history);
        trends_add_all(&live->trends, &recall->trends);
        trends_clear(&recall->trends);
    } else if (has_samples) {
        const struct history_slot found =
            *history_slot(&recall->history, history_number_at(&recall->history, recall->time_ns));
        if (fabs(seconds_of(found.time.ns - recall->time_ns)) > 2 * found.interval_s)
            ui_say(ui, "The recording has no sample of that time; this is the nearest.");
        ui_show_past(ui, &recall->history, &recall->trends, recall->time_ns);
    } else if (recall->trouble[0] == '\0') {
        ui_say(ui, "The recording has no sample near that time.");
    }
}

/* A day is much to read, so that waits until someone looks at one. */
static void watch_recording(struct live_screen *live, struct poller *poller)
{
    const bool shows_day = live->screen.choices.span == SPAN_DAY;
    if (shows_day && live->data.recalls && !live->has_asked_for_day && live->recall.worker.pid == 0)
        ask_recording(live, RECALL_DAY, live->began_ns);
    recall_watch(&live->recall, poller);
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
    case REQUEST_OFFER_HEADROOM:
        return offer_headroom_test(live, error);
    case REQUEST_START_HEADROOM:
        return start_headroom_test(live, error);
    case REQUEST_GO_TO:
        return go_to(live, request->text, error);
    case REQUEST_RECALL:
        ask_recording(live, RECALL_MOMENT, request->time_ns);
        return true;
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
    live->began_ns = monitor->collection.sampler.frame.time.ns;
    /* Under --sysroot the service would be another machine's. */
    if (monitor->options->input != NULL || monitor->options->sysroot == NULL)
        ask_recording(live, RECALL_OPENING, live->began_ns);
    monitor_lock_memory();
    if (!live->data.is_privileged && monitor->options->sysroot == NULL)
        ui_say(live->screen.ui, ROOT_NOTICE);
    say_shortfall(live);
    while (!live->screen.quit && !monitor_is_done(monitor)) {
        struct poller poller = {0};
        if (live->recall.is_answered)
            take_recalled(live);
        refresh_data(live);
        screen_turn(&live->screen, &poller);
        /* A view that has just opened gets its tables now, not an interval later. */
        monitor->wishes.watched_needs = ui_needs(live->screen.ui);
        monitor->wishes.opened_pid = ui_opened_pid(live->screen.ui);
        probe_job_watch(&live->menu.job, &poller);
        watch_recording(live, &poller);
        watch_headroom_test(live, &poller);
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
                                  .earlier_findings = &live->recall.findings,
                                  .notes = &live->notes,
                                  .details = &live->details,
                                  .records = options->record != NULL,
                                  .is_privileged = geteuid() == 0};
    live->findings = (struct findings){
        .most = KEPT_FINDINGS, .keeps_latest = true, .has_keys = live->data.is_privileged};
    live->recall = (struct recall){options, &live->findings, .notes = &live->notes};
    text_copy(live->log_path, sizeof live->log_path, text_or(options->log, ""));
    bool ok = open_all(live, options, error) && loop(live, error);
    screen_close(&live->screen);
    probe_job_cancel(&live->menu.job, KEY_PATIENCE_NS);
    ok &= monitor_close(&live->monitor, error_while(ok, error));
    headroom_test_stop(&live->test);
    frame_free(&live->noted);
    recall_close(&live->recall);
    probe_menu_free(&live->menu);
    trends_clear(&live->trends);
    findings_free(&live->findings);
    timeline_free(&live->notes);
    name_map_clear(&live->latency_totals);
    history_clear(&live->history);
    return ok;
}
