/* dmon run: accounts for one command's I/O. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/commands.h"
#include "cli/outputs.h"
#include "collect/cgroup/limits.h"
#include "loop/monitor.h"
#include "model/delta.h"
#include "report/account_output.h"
#include "store/overwrite.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/safe_path.h"
#include "util/signals.h"
#include "util/text.h"
#include "why/inquiry.h"

enum { EXIT_OWN_FAILURE = 125 };
/* The devices are watched this long before the command starts, to see which are busy already. */
#define QUIET_WATCH_NS (30 * NS_PER_MS)
#define SLACK_BYTES (256.0 * 1024)

struct baseline {
    struct counters counters;
    bool was_busy;
};

struct run {
    struct monitor monitor;
    struct child child;
    struct account account;
    struct name_map baselines;
    struct own_limits limits;
    struct limit_counts limit_baseline;
    struct inquiry inquiry; /* into the command's waits */
    struct worker syncer;
    bool started;
};

/* A sink has no context of its caller's, and there is one run. */
static struct run the_run;

static void take_frame(void *state, const struct frame *frame)
{
    (void)state;
    if (the_run.started && frame_table(frame, &wait_schema)->state.fresh)
        inquiry_take(&the_run.inquiry, frame);
}

static const struct sink sink_waits = {.state_size = 1, .take = take_frame};

static void sync_everything(void *unused)
{
    (void)unused;
    sync();
}

static void on_synced(void *context, int16_t events)
{
    (void)events;
    if (!worker_pump(context))
        worker_release(context);
}

/* In a worker, so that the log goes on and Ctrl-C ends the wait. */
static bool wait_for_sync(struct run *run, struct error *error)
{
    bool running = worker_start(&run->syncer, "dmon-sync", sync_everything, NULL, error);
    while (running && run->syncer.pid > 0 && !signals_ending()) {
        struct poller poller = {0};
        poller_add_worker(&poller, &run->syncer, on_synced, &run->syncer);
        running = monitor_turn(&run->monitor, &poller, error);
    }
    worker_release(&run->syncer);
    return running;
}

static void take_baselines(struct run *run)
{
    const struct snapshot *snapshot = &run->monitor.collection.sampler.snapshot;
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct counters *now = &snapshot->readings[i].counters;
        bool added = false;
        struct baseline *baseline =
            name_map_obtain(&run->baselines, snapshot->readings[i].name, &added);
        const struct delta grown = delta_between(&baseline->counters, now);
        baseline->was_busy = !added && delta_completions(&grown) >= 2;
        baseline->counters = *now;
    }
}

static bool has_other_io(const struct account *account, const struct device_account *device,
                         bool was_busy)
{
    /* A journal can multiply writes many times, so only a command that wrote nothing is proof. */
    return was_busy || device->read_bytes > 1.25 * account->storage_read_bytes + SLACK_BYTES ||
           (account->storage_write_bytes == 0 && device->write_bytes > SLACK_BYTES);
}

static void count_devices(struct run *run)
{
    const struct snapshot *snapshot = &run->monitor.collection.sampler.snapshot;
    struct account *account = &run->account;
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct reading *now = &snapshot->readings[i];
        const struct baseline *before = name_map_find(&run->baselines, now->name);
        /* A device that came, or came anew, during the run counts from 0. */
        const bool continues =
            before != NULL && !counters_restarted(&before->counters, &now->counters);
        if (now->info == NULL)
            continue;
        const struct delta grown = delta_of_device(
            now->info, continues ? &before->counters : &(struct counters){0}, &now->counters);
        if (delta_completions(&grown) == 0)
            continue;
        const struct op_delta *reads = &grown.op[OP_READ];
        const struct op_delta *writes = &grown.op[OP_WRITE];
        struct device_account *device =
            ARRAY_PUSH(account->devices, account->device_count, account->device_capacity);
        *device = (struct device_account){.type = now->info->type,
                                          .reads = reads->requests,
                                          .read_bytes = reads->sectors * SECTOR_BYTES,
                                          .read_ms = ratio(reads->ms, reads->requests),
                                          .writes = writes->requests,
                                          .write_bytes = writes->sectors * SECTOR_BYTES,
                                          .write_ms = ratio(writes->ms, writes->requests),
                                          .flushes = grown.op[OP_FLUSH].requests};
        text_copy(device->device, sizeof device->device, now->name);
        device->other_io = has_other_io(account, device, continues && before->was_busy);
    }
}

/* The command begins in dmon's own cgroup. */
static void count_limits(struct run *run)
{
    struct account *account = &run->account;
    struct limit_counts now;
    struct limit_counts moved = {{{0}}};
    own_limits_count(&run->monitor.collection.sampler.root, &run->limits, &now);
    limit_counts_add_growth(&moved, &run->limit_baseline, &now);
    const struct own_limit *limit = own_limits_tightest(
        &run->limits, &moved, account->real_s + or_zero(account->sync_s), &account->limit_pct);
    text_copy(account->limit, sizeof account->limit, limit != NULL ? limit->text : "");
    account->limit_binds = account->limit_pct >= LIMIT_BINDS_PCT;
}

static void count_traced(struct account *account, const struct tracer *tracer)
{
    static const struct own_trace untraced = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, .timed = false};
    const struct own_trace *own = tracer != NULL ? tracer_own(tracer) : &untraced;
    account->asked_bytes = own->asked_bytes;
    account->fetched_bytes = own->fetched_bytes;
    account->faulted_bytes = own->faulted_bytes;
    account->throttled_ms = own->throttled_ms;
    const struct histogram *times = own->timed ? &own->times : &untraced.times;
    account->untimed_requests = own->timed ? (double)own->untimed : UNKNOWN;
    account->requests = (double)times->count + account->untimed_requests;
    account->p50_ms = histogram_percentile_ns(times, 50) / 1e6;
    account->p99_ms = histogram_percentile_ns(times, 99) / 1e6;
    account->max_ms = histogram_percentile_ns(times, 100) / 1e6;
    account->curve = own->curve;
    account->knows_files = own->files != NULL;
    if (own->files != NULL)
        own_files_rank(own->files, account);
    account->knows_devices = own->timed && !own->has_nameless_device;
    for (size_t i = 0; i < account->device_count; i++) {
        struct device_account *device = &account->devices[i];
        device->got_reads = name_map_find(&own->devices[OP_READ], device->device) != NULL;
        device->got_writes = name_map_find(&own->devices[OP_WRITE], device->device) != NULL;
    }
}

static bool start_watching(struct run *run, const struct options *options, struct error *error)
{
    /* The command is forked before any signal is caught, so it gets them as dmon got them. */
    if (!child_prepare(&run->child, options->arguments, error))
        return false;
    if (!signals_catch_endings(error) || !signals_catch(SIGCHLD, error))
        return false;
    run->monitor.wishes.needs = NEED_NFS | table_need(&wait_schema);
    run->monitor.wishes.asked_pid = run->child.pid;
    run->monitor.patience_ns = NS_PER_S; /* for the command's last waits */
    run->inquiry.focus = (struct focus){.pid = (uint64_t)run->child.pid, .is_followed = true};
    if (!sinks_open_one(&run->monitor.sinks, &sink_waits, (struct sink_setup){.options = options},
                        error))
        return false;
    if (!monitor_open(&run->monitor, options, NULL, error))
        return false;
    struct tracer *tracer = monitor_tracer(&run->monitor);
    if (tracer != NULL && tracer_shortfall(tracer)[0] != '\0')
        warn_user("%s", tracer_shortfall(tracer));
    return tracer == NULL || tracer_follow(tracer, run->child.pid, error);
}

static bool get_ready(struct run *run, const struct options *options, struct error *error)
{
    struct monitor *monitor = &run->monitor;
    if (!start_watching(run, options, error))
        return false;
    /* What others have left dirty must be out of the way, or it would count as the command's. */
    if (options->sync && !wait_for_sync(run, error))
        return false;
    if (options->sync)
        monitor_sample_now(monitor);
    take_baselines(run);
    clock_pause(QUIET_WATCH_NS);
    monitor_sample_now(monitor);
    take_baselines(run);
    own_limits_find(&monitor->collection.sampler.root, NULL, &run->limits);
    own_limits_count(&monitor->collection.sampler.root, &run->limits, &run->limit_baseline);
    return !signals_ending() || fail(error, "interrupted before %s was started", run->child.name);
}

/* The terminal sends its signals to the command too; those sent to dmon alone are passed on. */
static void wait_for_command(struct run *run)
{
    static const int passed_on[] = {SIGTERM, SIGHUP, SIGINT, SIGQUIT};
    struct error trouble;
    for (bool watching = true; !child_collect(&run->child, &run->account);) {
        struct poller poller = {0};
        const bool waited = watching ? monitor_turn(&run->monitor, &poller, &trouble)
                                     : poller_wait(&poller, &trouble);
        if (!waited && watching) {
            warn_user("%s", trouble.text);
            watching = false;
        }
        for (size_t i = 0; i < COUNT_OF(passed_on); i++)
            if (signals_take(passed_on[i]) && signals_was_sent(passed_on[i]) &&
                kill(run->child.pid, passed_on[i]) != 0)
                warn_user("cannot pass signal %d on to %s", passed_on[i], run->child.name);
    }
}

static void note(struct run *run, const char *event)
{
    char text[256];
    text_format(text, sizeof text, "run %s %s", run->child.name, event);
    monitor_note(&run->monitor, "mark", text);
}

static bool account_for(struct run *run, const struct options *options, struct error *error)
{
    struct account *account = &run->account;
    run->started = true;
    note(run, "started");
    wait_for_command(run);
    const int64_t ended_ns = clock_now_ns();
    if (options->sync && !wait_for_sync(run, error))
        return false;
    account->sync_s = options->sync ? seconds_of(clock_now_ns() - ended_ns) : UNKNOWN;
    clock_pause(NS_PER_MS); /* a request is counted just after its program is woken */
    note(run, "ended");
    monitor_sample_now(&run->monitor);
    monitor_warn(&run->monitor);
    count_devices(run);
    count_limits(run);
    count_traced(account, monitor_tracer(&run->monitor));
    return true;
}

static bool report(const struct run *run, const struct options *options, int *output,
                   struct error *error)
{
    struct buf text = {0};
    (options->json ? account_add_json : account_add_text)(&text, &run->account, &run->inquiry);
    const bool written = options->output != NULL
                             ? output_finish(output, options->output, &text, error)
                             : io_write_all(STDERR_FILENO, text.bytes, text.length) ||
                                   fail_errno(error, errno, "cannot write to stderr");
    buf_free(&text);
    return written;
}

/* Before the command runs, so that its work is not lost for a wrong name. */
static bool open_output(const char *path, int *fd, struct error *error)
{
    if (path == NULL)
        return true;
    if (overwrite_check(path, error))
        *fd = output_open(path, O_WRONLY | O_CREAT, MODE_PRIVATE, error);
    return *fd >= 0;
}

static bool run_watched(struct run *run, const struct options *options, int *output, int *status,
                        struct error *error)
{
    if (!get_ready(run, options, error))
        return false;
    *status = child_release(&run->child, error);
    if (*status != 0)
        return false;
    if (!account_for(run, options, error) || !report(run, options, output, error))
        return false;
    *status = known(run->account.exit_status) ? (int)run->account.exit_status : EXIT_OWN_FAILURE;
    return true;
}

static bool run_command(struct options *options, int *status, struct error *error)
{
    struct run *run = &the_run;
    int output = -1;
    if (options->argument_count == 0)
        return fail_usage(error, "name a command, as in 'dmon run -- make'");
    if (!outputs_check(options, NULL, 0, error) || !open_output(options->output, &output, error))
        return false;
    run->baselines = NAME_MAP_OF(struct baseline, NULL);
    run->monitor.wishes.follows = true;
    inquiry_begin(&run->inquiry, NULL);
    bool ok = run_watched(run, options, &output, status, error);
    if (!run->started && run->child.pid > 0)
        child_abandon(&run->child);
    ok &= monitor_close(&run->monitor, error_while(ok, error));
    name_map_clear(&run->baselines);
    free(run->account.devices);
    inquiry_free(&run->inquiry);
    io_close(&output);
    return ok;
}

const struct command command_run = {
    "run",
    FOR_RUN,
    "  dmon run -- grep -r word /srv          what it read, and what the disk did\n"
    "  dmon run --sync -- cp big.iso /mnt     with the writes that come later\n"
    "  sudo dmon run --trace -- ./query       with its hits and its latency tail\n",
    "dmon run [OPTIONS] -- COMMAND ...",
    run_command,
    EXIT_OWN_FAILURE,
    EXIT_OWN_FAILURE};
