#include "loop/watch_for_cause.h"

#include "loop/monitor.h"
#include "loop/recorded_past.h"
#include "model/tables/events.h"
#include "output/recording.h"
#include "probes/headroom.h"
#include "util/clock.h"
#include "util/signals.h"
#include "util/text.h"
#include "why/verdict.h"

#define INTERVAL_NS (500 * NS_PER_MS)
#define PROBE_NS (2 * NS_PER_S)
enum { LEAST_SAMPLES = 4, MOST_ADDED_DEPTH = 16 };

struct watcher {
    const struct cause_watch *watch;
    struct monitor monitor;
    struct recorded_past past;
    struct headroom_probe probe;
    struct headroom_trial trial;
    struct frame frame;
    bool has_watched;
    char device[DEVICE_NAME_MAX]; /* that is probed */
};

/* A sink has no context of its caller's, and there is one watch. */
static struct watcher the_watcher;

static void take_frame(void *state, const struct frame *frame)
{
    (void)state;
    struct watcher *watcher = &the_watcher;
    const struct cause_watch *watch = watcher->watch;
    const struct disk_row *row = frame_find(frame, watcher->device);
    if (row != NULL)
        load_add(&watcher->trial.during, row);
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

static struct headroom_plan plan_probe(const char *device, const struct load *load)
{
    const struct load_shape shape = load_shape(load);
    const double size_kib =
        shape.read_share >= 0.5 ? load_mean(load, OP_READ).size_kib : shape.size_kib;
    struct headroom_plan plan = {
        .block_bytes = 4 * KIB * (uint64_t)CLAMP(rounded(or_zero(size_kib) / 4), 1, 256),
        .depth = (uint32_t)CLAMP(rounded(shape.depth / 2), 2, MOST_ADDED_DEPTH),
        .is_sequential = shape.sequential_pct >= 70,
        .time_ns = PROBE_NS + INTERVAL_NS / 5};
    text_copy(plan.device, sizeof plan.device, device);
    return plan;
}

/* The weightiest cause that a probe could settle, or NULL. */
static const struct finding *cause_to_probe(const struct inquiry *inquiry)
{
    const uint32_t kinds = KIND(busy) | KIND(serial) | KIND(saturated) | KIND(contention);
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        const struct finding *cause = inquiry->causes[i];
        const bool goes_on = seconds_of(inquiry->overview.end.ns - cause->end.ns) <= 1;
        if ((KIND_BIT(cause->kind) & kinds) != 0 && goes_on &&
            device_type_by_name(cause->device) != TYPE_NFS)
            return cause;
    }
    return NULL;
}

static void judge_probe(struct watcher *watcher)
{
    struct inquiry *inquiry = watcher->watch->inquiry;
    const struct headroom_progress *progress = watcher->probe.progress;
    struct headroom_trial *trial = &watcher->trial;
    char line[sizeof progress->failure.text + 32];
    if (progress->has_failed) {
        text_format(line, sizeof line, "Headroom: %s.", progress->failure.text);
        unseen_note(&inquiry->overview.unseen, line);
        return;
    }
    trial->depth = watcher->probe.plan.depth;
    trial->read_kib = (double)watcher->probe.plan.block_bytes / 1024;
    trial->reads_s = ratio((double)progress->reads, trial->during.seconds);
    trial->read_ms = ratio((double)progress->read_ns / 1e6, (double)progress->reads);
    struct headroom headroom;
    struct buf text = {0};
    headroom_judge(&headroom, watcher->device, trial);
    headroom_add_text(&text, &headroom);
    note(watcher, "headroom ", buf_text(&text));
    buf_free(&text);
}

static bool probe(struct watcher *watcher, struct error *error)
{
    struct inquiry *inquiry = watcher->watch->inquiry;
    verdict_reach(inquiry);
    const struct finding *cause = cause_to_probe(inquiry);
    const struct load *load =
        cause != NULL ? findings_load_of(&inquiry->findings, cause->device) : NULL;
    if (load == NULL) {
        warn_user(
            "no probe was made: no disk is under a load whose headroom would decide anything");
        return true;
    }
    const struct headroom_plan plan = plan_probe(cause->device, load);
    warn_user("probing %s for 2 s with %u direct reads of %s at a time; nothing is written",
              plan.device, plan.depth, say_bytes((double)plan.block_bytes).text);
    text_copy(watcher->device, sizeof watcher->device, plan.device);
    watcher->trial.before = *load;
    bool ok = headroom_start(&watcher->probe, &plan, error);
    if (ok)
        ok = take_samples(watcher, PROBE_NS, error);
    if (ok && !signals_ending())
        judge_probe(watcher);
    headroom_stop(&watcher->probe);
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
