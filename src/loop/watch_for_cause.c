#include "loop/watch_for_cause.h"

#include "loop/headroom_test.h"
#include "loop/recorded_past.h"
#include "model/tables/events.h"
#include "output/recording.h"
#include "util/clock.h"
#include "util/signals.h"
#include "util/text.h"
#include "why/verdict.h"

#define INTERVAL_NS (500 * NS_PER_MS)
enum { LEAST_SAMPLES = 4 };

struct watcher {
    const struct cause_watch *watch;
    struct monitor monitor;
    struct recorded_past past;
    struct headroom_test test;
    struct frame frame;
    bool has_watched;
};

/* A sink has no context of its caller's, and there is one watch. */
static struct watcher the_watcher;

static void take_frame(void *state, const struct frame *frame)
{
    (void)state;
    struct watcher *watcher = &the_watcher;
    const struct cause_watch *watch = watcher->watch;
    headroom_test_take(&watcher->test, frame);
    frame_copy_as_recorded(frame, &watcher->frame);
    watch->take(watch->context, &watcher->frame);
    if (watcher->has_watched)
        monitor_note(&watcher->monitor, EVENT_OF_WHY, "aside");
}

static void note(struct watcher *watcher, const char *word, const char *rest)
{
    struct buf text = {0};
    buf_printf(&text, "%s%s", word, rest);
    monitor_note(&watcher->monitor, EVENT_OF_WHY, buf_text(&text));
    buf_free(&text);
}

static const struct sink sink_inquiry = {.state_size = 1, .take = take_frame};

static bool take_samples(struct watcher *watcher, int64_t time_ns, struct error *error)
{
    struct monitor *monitor = &watcher->monitor;
    const int64_t count = MAX(1, (time_ns + monitor->interval_ns / 2) / monitor->interval_ns);
    const uint64_t last = monitor->samples + (uint64_t)count;
    /* By the clock too, since samples are skipped on a machine that stands still. */
    const int64_t deadline_ns = clock_now_ns() + time_ns + monitor->interval_ns;
    while (monitor->samples < last && clock_now_ns() < deadline_ns && !signals_ending()) {
        struct poller poller = {0};
        recorded_past_watch(&watcher->past, &poller);
        if (!monitor_turn(monitor, &poller, error))
            return false;
    }
    return true;
}

static bool probe(struct watcher *watcher, struct error *error)
{
    struct inquiry *inquiry = watcher->watch->inquiry;
    struct headroom_test *test = &watcher->test;
    struct headroom found;
    struct error hindrance;
    char plan[DEVICE_NAME_MAX + 128];
    verdict_reach(inquiry);
    if (!headroom_test_plan(test, inquiry, &hindrance)) {
        warn_user("no probe was made: %s", hindrance.text);
        return true;
    }
    headroom_test_describe(test, plan, sizeof plan);
    warn_user("probing %s", plan);
    const bool ok =
        headroom_test_start(test, error) && take_samples(watcher, HEADROOM_TEST_NS, error);
    if (ok && !signals_ending() &&
        !headroom_test_judge(test, &watcher->monitor, &found, &hindrance))
        unseen_note(&inquiry->overview.unseen, hindrance.text);
    headroom_test_stop(test);
    return ok;
}

static void note_tracing(const struct watcher *watcher)
{
    const struct tracer *tracer = monitor_tracer(&watcher->monitor);
    char line[sizeof watcher->monitor.trace_refusal.text + 128];
    if (tracer == NULL)
        text_format(line, sizeof line,
                    "Single requests (tails, failures, who uses which device and file): %s.",
                    watcher->monitor.trace_refusal.text);
    else
        text_copy(line, sizeof line, tracer_shortfall(tracer));
    unseen_note(&watcher->watch->inquiry->overview.unseen, line);
}

static bool watch_and_probe(struct watcher *watcher, const struct options *options, int64_t time_ns,
                            struct error *error)
{
    struct inquiry *inquiry = watcher->watch->inquiry;
    if (!sinks_open_one(&watcher->monitor.sinks, &sink_inquiry,
                        (struct sink_setup){.options = options}, error))
        return false;
    char line[PATH_MAX];
    for (const char *at = watcher->watch->question; text_next_word(&at, '\n', line, sizeof line);)
        note(watcher, line, "");
    recorded_past_ask(&watcher->past, &watcher->monitor);
    if (!signals_catch_endings(error) || !monitor_open(&watcher->monitor, options, NULL, error))
        return false;
    monitor_lock_memory();
    note_tracing(watcher);
    if (!take_samples(watcher, time_ns, error))
        return false;
    if (inquiry->overview.seconds == 0)
        return fail(error, "stopped before the first sample");
    watcher->has_watched = true;
    note(watcher, "aside", "");
    if (options->probes_headroom && !signals_ending() && !probe(watcher, error))
        return false;
    struct name_map *unseen = &inquiry->overview.unseen;
    unseen_note(unseen, watcher->past.trouble);
    for (size_t i = 0; i < unseen->count; i++)
        note(watcher, "unseen ", name_map_name(name_map_at(unseen, i)));
    monitor_flush_notes(&watcher->monitor);
    frame_reset(&watcher->monitor.notes); /* that sample was the last */
    monitor_warn(&watcher->monitor);
    return true;
}

bool watch_for_cause(const struct cause_watch *watch, struct error *error)
{
    struct watcher *watcher = &the_watcher;
    struct options options = *watch->options;
    const int64_t time_ns = options.watch_ns;
    options.interval_ns = CLAMP(time_ns / LEAST_SAMPLES, NS_PER_MS, INTERVAL_NS);
    options.records_whole = true;
    watcher->watch = watch;
    watcher->monitor.wishes.needs = NEED_REFUSALS | NEED_WAKERS;
    watcher->monitor.wishes.asked_pid = (int32_t)options.pid;
    watcher->monitor.wishes.asked_program = options.program;
    watcher->monitor.wishes.watched_needs = inquiry_needs();
    watcher->monitor.traces_if_allowed = watcher->monitor.shows_any_device = true;
    const bool ok = watch_and_probe(watcher, &options, time_ns, error);
    recorded_past_close(&watcher->past);
    const bool closed = monitor_close(&watcher->monitor, error_while(ok, error));
    frame_free(&watcher->frame);
    return ok && closed;
}
