#include "loop/watch_for_cause.h"

#include "loop/monitor.h"
#include "loop/recorded_past.h"
#include "probes/headroom.h"
#include "util/clock.h"
#include "util/signals.h"
#include "util/text.h"

#define INTERVAL_NS (500 * NS_PER_MS)
#define PROBE_NS (2 * NS_PER_S)
enum { LEAST_SAMPLES = 4, MOST_ADDED_DEPTH = 16 };

struct watcher {
    const struct cause_watch *watch;
    struct monitor monitor;
    struct recorded_past past;
    struct headroom_probe probe;
    struct headroom_trial trial;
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
    if (!watcher->has_watched) {
        watch->prepare(watch->context, frame);
        inquiry_take(watch->inquiry, frame);
    } else if (row != NULL) {
        load_add(&watcher->trial.during, row, NULL);
    }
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
        inquiry_note_unseen(inquiry, line);
        return;
    }
    trial->depth = watcher->probe.plan.depth;
    trial->read_kib = (double)watcher->probe.plan.block_bytes / 1024;
    trial->reads_s = ratio((double)progress->reads, trial->during.seconds);
    trial->read_ms = ratio((double)progress->read_ns / 1e6, (double)progress->reads);
    headroom_judge(&inquiry->findings.headroom, watcher->device, trial);
    inquiry_conclude(inquiry);
}

static bool probe(struct watcher *watcher, struct error *error)
{
    struct inquiry *inquiry = watcher->watch->inquiry;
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
    inquiry_note_unseen(watcher->watch->inquiry, line);
}

static bool watch_and_probe(struct watcher *watcher, const struct options *options, int64_t time_ns,
                            struct error *error)
{
    struct inquiry *inquiry = watcher->watch->inquiry;
    if (!sinks_open_one(&watcher->monitor.sinks, &sink_inquiry,
                        (struct sink_setup){.options = options}, error))
        return false;
    recorded_past_ask(&watcher->past, &inquiry->findings);
    if (!signals_catch_endings(error) || !monitor_open(&watcher->monitor, options, NULL, error))
        return false;
    monitor_lock_memory();
    note_tracing(watcher);
    const bool watched = take_samples(watcher, time_ns, error);
    watcher->has_watched = true;
    if (!watched)
        return false;
    if (inquiry->overview.seconds == 0)
        return fail(error, "stopped before the first sample");
    inquiry_note_unseen(inquiry, watcher->past.trouble);
    inquiry_conclude(inquiry);
    return !options->probes_headroom || signals_ending() || probe(watcher, error);
}

bool watch_for_cause(const struct cause_watch *watch, struct error *error)
{
    struct watcher *watcher = &the_watcher;
    struct options options = *watch->options;
    const int64_t time_ns = options.watch_ns;
    options.interval_ns = CLAMP(time_ns / LEAST_SAMPLES, NS_PER_MS, INTERVAL_NS);
    watcher->watch = watch;
    watcher->monitor.wishes.needs = NEED_REFUSALS;
    watcher->monitor.wishes.watched_needs = inquiry_needs();
    watcher->monitor.traces_if_allowed = watcher->monitor.shows_any_device = true;
    const bool ok = watch_and_probe(watcher, &options, time_ns, error);
    recorded_past_close(&watcher->past);
    return monitor_close(&watcher->monitor, error_while(ok, error)) && ok;
}
