#include "loop/monitor.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "model/attribution.h"
#include "model/top.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define OPENING_PATIENCE_NS (2 * NS_PER_S)
#define LONGEST_HOLD_NS (500 * NS_PER_MS)
#define STUCK_SCAN_S 2.0
#define SCAN_NEEDS (NEED_TOP | NEED_PROCESSES | NEED_CACHED_FILES)

static uint32_t all_needs(const struct monitor *monitor)
{
    /* To obey a selection, `top` must know each process's devices. */
    const bool narrows = selection_narrows(&monitor->options->selection);
    const uint32_t top_needs = narrows ? NEED_TOP | NEED_PROCESSES : NEED_TOP;
    const bool writes = monitor->logger.path != NULL || monitor->exporter.path != NULL;
    return monitor->needs | selection_needs(&monitor->options->selection) |
           (monitor->options->top ? top_needs : 0) |
           (writes ? NEED_LABELS | NEED_READ_AHEAD | NEED_MEMORY : 0) |
           (monitor->tracer != NULL ? NEED_READ_AHEAD : 0);
}

static void take_notes(struct monitor *monitor, struct frame *frame)
{
    for (size_t at = 0; at < monitor->notes.length;) {
        const char *kind = monitor->notes.bytes + at;
        const char *text = kind + strlen(kind) + 1;
        frame_add_note(frame, kind, text);
        at += strlen(kind) + strlen(text) + 2;
    }
    monitor->notes.length = 0;
}

void monitor_note(struct monitor *monitor, const char *kind, const char *text)
{
    buf_add(&monitor->notes, kind, strlen(kind) + 1);
    buf_add(&monitor->notes, text, strlen(text) + 1);
}

static void export(struct monitor *monitor)
{
    struct buf *text = &monitor->exporter.text;
    text->length = 0;
    findings_take(&monitor->findings, &monitor->sampler.frame);
    prometheus_take(&monitor->totals, &monitor->options->selection, &monitor->sampler.frame);
    prometheus_add_devices(text, &monitor->totals);
    if (monitor->tracer != NULL)
        prometheus_add_latencies(text, &monitor->totals, tracer_latencies(monitor->tracer));
    prometheus_add_findings(text, &monitor->findings);
    exporter_publish(&monitor->exporter);
}

static const struct scan *traced_users(const struct monitor *monitor)
{
    return monitor->tracer != NULL ? tracer_users(monitor->tracer) : NULL;
}

static void join_processes(struct monitor *monitor)
{
    attribution_merge(&monitor->scanner.scan, traced_users(monitor), &monitor->sampler.frame,
                      &monitor->processes);
    if (!monitor->sampler.root.own)
        text_copy(monitor->processes.trouble, sizeof monitor->processes.trouble,
                  "Under --sysroot, processes and their files are unknown.");
}

static void deliver(struct monitor *monitor, bool scanned)
{
    struct frame *frame = &monitor->sampler.frame;
    const uint32_t needs = all_needs(monitor);
    monitor->holding = false;
    monitor->processes_fresh = scanned && monitor->scanner.scan.measured;
    if ((needs & SCAN_NEEDS) != 0)
        join_processes(monitor);
    if ((needs & NEED_TOP) != 0 && (monitor->processes_fresh || traced_users(monitor) != NULL))
        top_fill(&monitor->processes, &monitor->options->selection, traced_users(monitor) != NULL,
                 frame);
    take_notes(monitor, frame);
    if (monitor->logger.path != NULL) {
        selection_fill(&monitor->options->selection, (struct arrangement){0}, frame,
                       &monitor->selected);
        logger_take(&monitor->logger, &monitor->selected);
    }
    if (monitor->exporter.path != NULL)
        export(monitor);
    monitor->samples++;
    if (monitor->on_frame != NULL)
        monitor->on_frame(monitor->context, frame);
}

static bool ask_scanner(struct monitor *monitor, bool files_only)
{
    const uint32_t needs = all_needs(monitor) & SCAN_NEEDS;
    if (needs == 0 && monitor->scanner.worker.pid > 0) {
        scanner_stop(&monitor->scanner);
        join_processes(monitor);
    }
    return needs != 0 && monitor->sampler.root.own &&
           scanner_ask(&monitor->scanner, (struct scan_request){monitor->sampler.frame.time, needs,
                                                                monitor->opened_pid,
                                                                monitor->options->all, files_only});
}

void monitor_scan_now(struct monitor *monitor)
{
    if (monitor->scanner.asked_ns == 0)
        ask_scanner(monitor, true);
}

static bool sample(struct monitor *monitor, struct error *error)
{
    struct sampler *sampler = &monitor->sampler;
    const struct interest interest = {all_needs(monitor), monitor->options->all,
                                      &monitor->options->selection};
    if (!sampler_sample(sampler, &interest, error))
        return false;
    if (monitor->tracer != NULL)
        tracer_fill(monitor->tracer, &sampler->snapshot, inventory_mounts(&sampler->inventory),
                    &sampler->root, &sampler->frame);
    return true;
}

bool monitor_is_done(const struct monitor *monitor)
{
    return monitor->options->count > 0 && monitor->samples >= monitor->options->count;
}

static void tick(struct monitor *monitor)
{
    if (monitor->holding)
        deliver(monitor, false);
    if (monitor_is_done(monitor) || monitor->failed)
        return;
    monitor->failed = !sample(monitor, &monitor->failure);
    if (monitor->failed || !known(monitor->sampler.frame.interval_s))
        return;
    /* The frame waits a little for its scan, so that both cover the same interval. */
    monitor->holding = ask_scanner(monitor, false);
    monitor->hold_until_ns =
        monitor->sampler.snapshot.steady_ns +
        MAX(MIN(monitor->interval_ns * 4 / 5, LONGEST_HOLD_NS), monitor->scan_patience_ns);
    if (!monitor->holding)
        deliver(monitor, false);
}

/* On a fixed grid from the last snapshot, so that the time spent on a sample adds no drift. */
bool monitor_set_interval(struct monitor *monitor, int64_t interval_ns, struct error *error)
{
    const struct itimerspec ticks = {
        timespec_of(interval_ns), timespec_of(monitor->sampler.snapshot.steady_ns + interval_ns)};
    monitor->interval_ns = interval_ns;
    return timerfd_settime(monitor->timer, TFD_TIMER_ABSTIME, &ticks, NULL) == 0 ||
           fail_errno(error, errno, "cannot set the timer");
}

static void on_timer(void *context, int16_t events)
{
    (void)events;
    struct monitor *monitor = context;
    uint64_t ticks = 0;
    if (read(monitor->timer, &ticks, sizeof ticks) != sizeof ticks)
        return; /* it was set anew since the poll */
    if (monitor->scanner.asked_ns > 0 &&
        clock_now_ns() < monitor->scanner.asked_ns + monitor->scan_patience_ns)
        return;
    tick(monitor);
    /* After a stop the grid starts anew, or the next interval could be a sliver. */
    if (ticks > 1 && !monitor->failed)
        monitor->failed = !monitor_set_interval(monitor, monitor->interval_ns, &monitor->failure);
}

static void on_scanner(void *context, int16_t events)
{
    (void)events;
    struct monitor *monitor = context;
    if (monitor->scanner.worker.pid == 0 || !scanner_pump(&monitor->scanner))
        return;
    if (monitor->holding) {
        deliver(monitor, true);
        return;
    }
    join_processes(monitor);
    if (monitor->on_scan != NULL)
        monitor->on_scan(monitor->context);
}

static void on_hotplug(void *context, int16_t events)
{
    (void)events;
    inventory_take_hotplug(context);
}

static void on_mounts(void *context, int16_t events)
{
    (void)events;
    inventory_take_mount_change(context);
}

bool monitor_turn(struct monitor *monitor, struct poller *poller, struct error *error)
{
    struct inventory *inventory = &monitor->sampler.inventory;
    poller_add(poller, hotplug_fd(&inventory->hotplug), POLLIN, on_hotplug, inventory);
    poller_add(poller, inventory->mounts_watch, POLLPRI, on_mounts, inventory);
    logger_watch(&monitor->logger, poller);
    exporter_watch(&monitor->exporter, poller);
    poller_add_worker(poller, &monitor->scanner.worker, on_scanner, monitor);
    poller_add(poller, monitor->timer, POLLIN, on_timer, monitor);
    if (monitor->holding)
        poller_wake_by(poller, monitor->hold_until_ns);
    if (!poller_wait(poller, error))
        return false;
    if (monitor->holding && clock_now_ns() >= monitor->hold_until_ns)
        deliver(monitor, false);
    const bool never_exported = monitor->exporter.failing && !monitor->exporter.ever_written;
    if (monitor->failed || never_exported)
        *error = monitor->failed ? monitor->failure : monitor->exporter.failure;
    return !monitor->failed && !never_exported;
}

void monitor_sample_now(struct monitor *monitor)
{
    tick(monitor);
    if (monitor->holding) {
        bool answered = false;
        while (!answered && clock_now_ns() < monitor->hold_until_ns)
            answered = poll(&(struct pollfd){monitor->scanner.worker.fd, POLLIN, 0}, 1,
                            clock_ms_until(monitor->hold_until_ns)) > 0 &&
                       scanner_pump(&monitor->scanner);
        deliver(monitor, answered);
    }
}

bool monitor_start_log(struct monitor *monitor, const char *path, int64_t patience_ns,
                       struct error *error)
{
    return logger_open(&monitor->logger, path, monitor->options->log_size, patience_ns, error);
}

bool monitor_stop_log(struct monitor *monitor, struct error *error)
{
    if (monitor->logger.path != NULL && monitor->notes.length > 0)
        monitor_sample_now(monitor);
    return logger_close(&monitor->logger, error);
}

bool monitor_toggle_trace(struct monitor *monitor, struct error *error)
{
    if (monitor->tracer != NULL) {
        tracer_stop(monitor->tracer);
        monitor->tracer = NULL;
        return true;
    }
    monitor->tracer = tracer_start(monitor->follows, error);
    return monitor->tracer != NULL;
}

bool monitor_open(struct monitor *monitor, const struct options *options, bool exports,
                  struct error *error)
{
    monitor->options = options;
    monitor->findings = (struct findings){
        .most = LIVE_FINDINGS, .selection = &options->selection, .keeps_latest = true};
    monitor->exporter.path = exports ? options->prometheus : NULL;
    monitor->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (monitor->timer < 0)
        return fail_errno(error, errno, "cannot make a timer");
    monitor->sampling = sampler_open(&monitor->sampler, options->sysroot, error);
    if (!monitor->sampling || (options->trace && !monitor_toggle_trace(monitor, error)) ||
        (options->log != NULL &&
         !monitor_start_log(monitor, options->log, OPENING_PATIENCE_NS, error)))
        return false;
    if (monitor->logger.repaired)
        warn_user("%s: its last line was torn, and has been cut off", options->log);
    if (!sample(monitor, error))
        return false;
    /* Describing many devices can take longer than a short interval; then the series starts after
     * it. */
    const int64_t interval_ns = options->interval_ns > 0 ? options->interval_ns : NS_PER_S;
    if (clock_now_ns() - monitor->sampler.snapshot.steady_ns > interval_ns / 2) {
        deriver_clear(&monitor->sampler.deriver);
        if (!sample(monitor, error))
            return false;
    }
    ask_scanner(monitor, false);
    return monitor_set_interval(monitor, interval_ns, error);
}

static const char *top_trouble(struct monitor *monitor)
{
    const struct scan *scan = &monitor->processes;
    if (!monitor->options->top || traced_users(monitor) != NULL)
        return NULL;
    if (scan->trouble[0] == '\0' && scan->stale_s < STUCK_SCAN_S)
        return NULL;
    text_format(monitor->top_trouble, sizeof monitor->top_trouble, "--top names no process: %s",
                text_or(scan->trouble, "their scan is stuck, perhaps on a hung disk"));
    return monitor->top_trouble;
}

const char *monitor_trouble(struct monitor *monitor)
{
    const char *trouble = logger_trouble(&monitor->logger);
    if (trouble == NULL)
        trouble = exporter_trouble(&monitor->exporter);
    return trouble != NULL ? trouble : top_trouble(monitor);
}

void monitor_lock_memory(void)
{
    /* Under a limit, locking future pages would make allocations fail once the limit is reached. */
    struct rlimit limit;
    const bool unlimited =
        getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
    (void)mlockall(MCL_CURRENT | MCL_ONFAULT |
                   (unlimited ? MCL_FUTURE : 0)); /* dmon works without it */
}

void monitor_close(struct monitor *monitor, struct error *error)
{
    struct error later;
    if (monitor->options == NULL)
        return;
    if (monitor->holding)
        deliver(monitor, false);
    monitor_stop_log(monitor, error->text[0] == '\0' ? error : &later);
    exporter_close(&monitor->exporter, monitor_is_done(monitor),
                   error->text[0] == '\0' ? error : &later);
    scanner_stop(&monitor->scanner);
    tracer_stop(monitor->tracer);
    if (monitor->sampling)
        sampler_close(&monitor->sampler);
    scan_free(&monitor->processes);
    findings_free(&monitor->findings);
    prometheus_totals_free(&monitor->totals);
    listing_free(&monitor->selected);
    buf_free(&monitor->notes);
    io_close(&monitor->timer);
}
