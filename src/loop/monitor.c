#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "loop/monitor.h"
#include "model/shares.h"
#include "model/tables/events.h"
#include "model/tables/procs.h"
#include "store/log_texts.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

#define OPENING_PATIENCE_NS (2 * NS_PER_S)
#define CENSUS_PATIENCE_NS (5 * NS_PER_S)
#define LONGEST_HOLD_NS (500 * NS_PER_MS)
#define STUCK_SCAN_S 2.0

static int64_t first_interval_ns(const struct options *options)
{
    return options->interval_ns > 0 ? options->interval_ns : NS_PER_S;
}

bool monitor_adjust(struct monitor *monitor, struct error *error)
{
    const struct options *options = monitor->options;
    struct collect_request request = monitor->wishes;
    const struct open_sink *printing = sinks_find(&monitor->sinks, &sink_stdout);
    if (printing != NULL)
        request.watched_needs |= printing->sink->needs(printing->state);
    request.all = options->all;
    request.selection = monitor->shows_any_device ? NULL : &options->selection;
    request.interval_ns =
        monitor->interval_ns > 0 ? monitor->interval_ns : first_interval_ns(options);
    request.needs |=
        request.watched_needs | sinks_needs(&monitor->sinks) | selection_needs(&options->selection);
    if (options->top)
        request.needs |= NEED_TOP;
    if ((request.needs & NEED_TOP) != 0)
        request.needs |= table_need(&process_schema);
    /* To obey a selection, `top` must know each process's devices. */
    if (options->top && selection_narrows(&options->selection))
        request.needs |= NEED_PROCESS_DEVICES;
    if ((request.needs & NEED_TRACER) != 0)
        request.needs |= NEED_READ_AHEAD | NEED_MEMORY | NEED_TIMED_WAITS;
    /* The machine's writeback tells whose earlier writes reach the disk now. */
    if ((request.needs & NEED_TOTALS) != 0)
        request.needs |= NEED_MEMORY;
    if (options->no_cmdline)
        request.needs &= ~(uint64_t)NEED_COMMAND_LINES;
    return collection_adjust(&monitor->collection, request, error);
}

struct tracer *monitor_tracer(const struct monitor *monitor)
{
    return collection_state(&monitor->collection, &collector_trace);
}

void monitor_note(struct monitor *monitor, const char *kind, const char *text)
{
    frame_add_event(&monitor->notes, kind, text);
}

static void check_scan(struct monitor *monitor, const struct frame *frame)
{
    const struct table_state *scan = &frame_table(frame, &process_schema)->state;
    const bool missing = scan->trouble[0] != '\0' || scan->stale_s >= STUCK_SCAN_S;
    monitor->scan_trouble.text[0] = '\0';
    const struct options *options = monitor->options;
    const bool records = options->record != NULL && options->sysroot == NULL;
    if ((options->top || records) && missing && !scan->fresh)
        error_set(&monitor->scan_trouble, 0, false, "%s names no process: %s",
                  options->top ? "--top" : "the recording",
                  text_or(scan->trouble, "their scan is stuck, perhaps on a hung disk"));
}

static void deliver(struct monitor *monitor)
{
    struct frame *frame = &monitor->collection.sampler.frame;
    const struct table *notes = frame_table(&monitor->notes, &event_schema);
    const bool with_top = (monitor->collection.request.needs & NEED_TOP) != 0;
    monitor->holding = false;
    collection_join(&monitor->collection, false);
    frame_limit_command_lines(frame, options_frame_lines(monitor->options));
    check_scan(monitor, frame);
    for (size_t i = 0; i < notes->count; i++) {
        const struct event_row *note = table_row(notes, i);
        frame_add_event(frame, note->kind, note->text);
    }
    frame_reset(&monitor->notes);
    if (with_top)
        shares_derive(frame, &monitor->options->selection);
    log_texts_spell(frame, with_top);
    monitor->samples++;
    sinks_take(&monitor->sinks, frame, false);
}

static bool sample(struct monitor *monitor, struct error *error)
{
    return collection_sample(&monitor->collection, &monitor->options->selection, error);
}

bool monitor_is_done(const struct monitor *monitor)
{
    return monitor->options->count > 0 && monitor->samples >= monitor->options->count;
}

static void tick(struct monitor *monitor)
{
    const struct sampler *sampler = &monitor->collection.sampler;
    if (monitor->holding)
        deliver(monitor);
    if (monitor_is_done(monitor) || monitor->failed)
        return;
    monitor->failed = !sample(monitor, &monitor->failure);
    if (monitor->failed || !known(sampler->frame.interval_s))
        return;
    /* The frame waits a little for the workers' tables, so that all cover the same interval. */
    const int64_t hold_ns = MIN(monitor->interval_ns * 4 / 5, LONGEST_HOLD_NS);
    monitor->holding = true;
    monitor->hold_until_ns = sampler->snapshot.steady_ns + MAX(hold_ns, monitor->patience_ns);
}

static void deliver_what_is_ready(struct monitor *monitor)
{
    struct collection *collection = &monitor->collection;
    if (monitor->holding) {
        if (collection_asked_ns(collection) == 0 || clock_now_ns() >= monitor->hold_until_ns)
            deliver(monitor);
    } else if (collection->has_news) {
        collection_join(collection, true);
        frame_limit_command_lines(&collection->sampler.frame,
                                  options_frame_lines(monitor->options));
        sinks_take(&monitor->sinks, &collection->sampler.frame, true);
    }
}

/* On a fixed grid from the last snapshot, so that the time spent on a sample adds no drift. */
bool monitor_set_interval(struct monitor *monitor, int64_t interval_ns, struct error *error)
{
    const struct itimerspec ticks = {
        timespec_of(interval_ns),
        timespec_of(monitor->collection.sampler.snapshot.steady_ns + interval_ns)};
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
    const int64_t asked_ns = collection_asked_ns(&monitor->collection);
    if (asked_ns > 0 && clock_now_ns() < asked_ns + monitor->patience_ns)
        return;
    tick(monitor);
    /* After a stop the grid starts anew, or the next interval could be a sliver. */
    if (ticks > 1 && !monitor->failed)
        monitor->failed = !monitor_set_interval(monitor, monitor->interval_ns, &monitor->failure);
}

bool monitor_turn(struct monitor *monitor, struct poller *poller, struct error *error)
{
    collection_watch(&monitor->collection, poller);
    sinks_watch(&monitor->sinks, poller);
    if (monitor->holding)
        poller_wake_by(poller, monitor->hold_until_ns);
    poller_add(poller, monitor->timer, POLLIN, on_timer, monitor);
    if (!poller_wait(poller, error))
        return false;
    deliver_what_is_ready(monitor);
    if (monitor->failed)
        *error = monitor->failure;
    return !monitor->failed;
}

void monitor_sample_now(struct monitor *monitor)
{
    tick(monitor);
    for (deliver_what_is_ready(monitor); monitor->holding; deliver_what_is_ready(monitor)) {
        struct poller poller = {0};
        collection_watch(&monitor->collection, &poller);
        poller_wake_by(&poller, monitor->hold_until_ns);
        monitor->failed |= !poller_wait(&poller, &monitor->failure);
    }
}

void monitor_flush_notes(struct monitor *monitor)
{
    if (frame_table(&monitor->notes, &event_schema)->count > 0)
        monitor_sample_now(monitor);
}

static bool start_tracer(struct monitor *monitor, struct error *error)
{
    const bool is_wanted = monitor->options->trace || monitor->traces_if_allowed;
    monitor->wishes.needs |= is_wanted ? NEED_TRACER : 0;
    monitor->wishes.needs |= monitor->options->waits ? NEED_TIMED_WAITS : 0;
    monitor->wishes.hides_command_lines = monitor->options->no_cmdline;
    if (collection_adjust(&monitor->collection, monitor->wishes, error))
        return true;
    monitor->trace_refusal = *error;
    monitor->wishes.needs &= ~(uint64_t)(NEED_TRACER | NEED_TIMED_WAITS);
    /* A recording with sampled waits is better than none. */
    if (is_wanted || !monitor->options->waits || monitor->options->record == NULL)
        return monitor->traces_if_allowed;
    warn_user("waits are sampled, not timed: %s", error->text);
    return true;
}

bool monitor_open(struct monitor *monitor, const struct options *options, const struct sink *except,
                  struct error *error)
{
    struct sampler *sampler = &monitor->collection.sampler;
    const struct sink_setup setup = {options, .patience_ns = OPENING_PATIENCE_NS};
    monitor->options = options;
    monitor->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (monitor->timer < 0)
        return fail_errno(error, errno, "cannot make a timer");
    if (!collection_open(&monitor->collection, options->sysroot, error))
        return false;
    /* The tracer starts before any file is made, since it may be refused, and the scan after it,
     * since its first interval begins then. */
    if (!start_tracer(monitor, error))
        return false;
    if (!sinks_open_files(&monitor->sinks, setup, except, error))
        return false;
    monitor_warn(monitor);
    if (!monitor_adjust(monitor, error))
        return false;
    /* So that the first interval is the same for all tables. The screen would rather be quick. */
    if (!monitor->shows_any_device || monitor->traces_if_allowed)
        collection_await_census(&monitor->collection, clock_now_ns() + CENSUS_PATIENCE_NS);
    if (!sample(monitor, error))
        return false;
    /* Describing many devices can take longer than a short interval; then the series starts after
     * it. */
    const int64_t interval_ns = first_interval_ns(options);
    if (clock_now_ns() - sampler->snapshot.steady_ns > interval_ns / 2) {
        deriver_clear(&sampler->deriver);
        if (!sample(monitor, error))
            return false;
    }
    return monitor_set_interval(monitor, interval_ns, error);
}

struct sink_status monitor_status(struct monitor *monitor)
{
    struct sink_status status = sinks_status(&monitor->sinks);
    status.trouble = text_or(status.trouble, text_or(monitor->scan_trouble.text, NULL));
    return status;
}

bool monitor_warn(struct monitor *monitor)
{
    struct sink_status status = monitor_status(monitor);
    for (; status.notice != NULL; status = monitor_status(monitor))
        warn_user("%s", status.notice);
    if (status.trouble != NULL && !monitor->troubled)
        warn_user("%s", status.trouble);
    monitor->troubled = status.trouble != NULL;
    return status.ended == NULL;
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

bool monitor_close(struct monitor *monitor, struct error *error)
{
    if (monitor->holding)
        deliver(monitor);
    if (monitor->interval_ns > 0)
        monitor_flush_notes(monitor);
    const bool complete = monitor->options != NULL && monitor_is_done(monitor);
    collection_close(&monitor->collection);
    frame_free(&monitor->notes);
    if (monitor->options != NULL)
        io_close(&monitor->timer);
    return sinks_close(&monitor->sinks, complete, error);
}
