/* dmon probe: runs one probe and prints its result. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/probe_load.h"
#include "collect/block/lookup.h"
#include "loop/probe_job.h"
#include "output/metrics.h"
#include "output/probe_compare.h"
#include "output/probe_output.h"
#include "util/charset.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/signals.h"
#include "util/text.h"

/* Time enough to remove a directory of small files. */
#define CANCEL_PATIENCE_NS (700 * NS_PER_MS)
/* A step is overdue so long after twice its time. */
#define OVERDUE_NS (5 * NS_PER_S)

static bool check_requirements(const struct requirements *requirements, const struct probe *probe,
                               struct error *error)
{
    struct probe_figures summary = {0};
    char keys[256] = "";
    probe_add_summary_keys(probe, &summary);
    for (size_t i = 0; i < summary.count; i++)
        if (!text_equal(summary.at[i].key, text_or(probe->word_key, "")))
            text_append(keys, sizeof keys, " %s", summary.at[i].key);
    for (size_t i = 0; i < requirements->count; i++)
        if (!text_has_word(keys, ' ', requirements->at[i].key))
            return fail_usage(error, "--require: %s has no figure '%s'; give one of%s",
                              probe->about.name, requirements->at[i].key, keys);
    return true;
}

static bool check_options(const struct options *options, const struct probe *probe,
                          struct error *error)
{
    for (size_t i = 0; i < option_count; i++)
        if ((option_specs[i].probe_option & options->probe_options & ~probe->takes) != 0)
            return fail_usage(error, "--%s does not apply to %s; see 'man dmon-probe'",
                              option_specs[i].name, probe->about.name);
    for (size_t i = 0; options->probe.rate > 0 && i < options->probe.depths.count; i++)
        if (options->probe.depths.at[i] > 1)
            return fail_usage(
                error, "--rate makes one request at a time in each job, so --depth must be 1");
    if (options->probe.write && options->probe.mix.is_given)
        return fail_usage(error, "--write is --mix 0, so give only one of them");
    return check_requirements(&options->requirements, probe, error);
}

static bool take_arguments(struct options *options, struct error *error)
{
    struct probe_request *request = &options->probe;
    char **words = options->arguments;
    size_t count = options->argument_count;
    request->probe = count > 0 ? probe_find(words[0]) : NULL;
    const bool named = request->probe != NULL;
    request->probe = named ? request->probe : probe_default();
    words += named;
    count -= named;
    const char *target = count > 0 ? words[0] : ".";
    char device[DEVICE_NAME_MAX];
    const bool is_path = is_path_argument(target);
    if (!is_path && !lookup_device(target, device))
        return fail_usage(
            error,
            "no %sdevice is called '%s'; 'dmon probe --list' names the probes, and a path needs a "
            "'/', as in ./%s",
            named ? "" : "probe or ", target, target);
    if (count > 1)
        return fail_usage(error, "a probe takes one target, but '%s' follows it", words[1]);
    text_format(request->target, sizeof request->target, "%s%s", is_path ? "" : "/dev/",
                is_path ? target : device);
    return check_options(options, request->probe, error);
}

/* On stderr, so that stdout holds the result alone. If stderr fails, the result still counts. */
static void show_progress(const struct probe_result *result, bool *announced)
{
    struct buf text = {0};
    const bool rewrites = isatty(STDERR_FILENO);
    buf_add_text(&text, rewrites ? "\r\033[K" : "");
    if (!*announced && result->plan[0] != '\0')
        text_add_wrapped(&text, result->plan, 79, 2);
    *announced |= result->plan[0] != '\0';
    if (rewrites && !result->finished && result->planned_rows > 0)
        buf_printf(&text, "[%zu/%zu] ", MIN(result->row_count + 1, result->planned_rows),
                   result->planned_rows);
    if (rewrites && !result->finished) {
        probe_add_speed_line(&text, result, charset_use());
        buf_add_text(&text, result->activity);
    }
    (void)io_write_all(STDERR_FILENO, text.bytes, text.length);
    buf_free(&text);
}

static void say_overdue(void)
{
    if (isatty(STDERR_FILENO)) /* the line of progress is not ended */
        (void)io_write_all(STDERR_FILENO, "\n", 1);
    warn_user("the step is long overdue: the disk hangs, or is very slow; Ctrl-C gives the "
              "finished rows");
}

/* When the activity that has just begun will be long overdue. */
static int64_t overdue_at_ns(const struct probe_result *result)
{
    if (result->activity_s == 0)
        return INT64_MAX;
    return clock_now_ns() + (int64_t)(2e9 * result->activity_s) + OVERDUE_NS;
}

static bool follow(struct probe_job *job, struct error *error)
{
    bool announced = false;
    bool watching = true;
    int64_t overdue_ns = INT64_MAX;
    while (probe_job_is_running(job)) {
        struct poller poller = {0};
        probe_job_watch(job, &poller);
        if (overdue_ns < INT64_MAX)
            poller_wake_by(&poller, overdue_ns);
        watching = job->monitor != NULL ? monitor_turn(job->monitor, &poller, error)
                                        : poller_wait(&poller, error);
        if (!watching || signals_ending())
            probe_job_cancel(job, CANCEL_PATIENCE_NS);
        if (job->changed) {
            show_progress(job->result, &announced);
            overdue_ns = overdue_at_ns(job->result);
        } else if (clock_now_ns() >= overdue_ns) {
            say_overdue();
            overdue_ns = INT64_MAX;
        }
        job->changed = false;
    }
    return watching;
}

static bool print_result(const struct options *options, struct probe_result *result,
                         struct probe_result *old, struct error *error)
{
    struct buf out = {0};
    if (old != NULL)
        compare_setups(result, old);
    if (options->json)
        probe_add_json(&out, result, old);
    else if (options->csv)
        probe_add_csv(&out, result, old);
    else
        probe_add_text(&out, result, old, charset_use());
    for (size_t i = 0; options->csv && i < result->warning_count; i++)
        warn_user("warning: %s", result->warnings[i]);
    /* A probe that never got as far as a step has only its error to tell. */
    const bool printed = result->row_count == 0 || print_all(&out, error);
    buf_free(&out);
    return printed;
}

/* Says which are not met, on stderr. */
static bool meets_requirements(const struct requirements *requirements,
                               const struct probe_result *result)
{
    bool meets_all = true;
    for (size_t i = 0; i < requirements->count; i++) {
        char why[160];
        if (requirement_is_met(&requirements->at[i], result, why, sizeof why))
            continue;
        warn_user("%s is not met: %s", requirements->at[i].text, why);
        meets_all = false;
    }
    return meets_all;
}

static bool start(struct probe_job *job, const struct options *options, struct error *error)
{
    if (!signals_catch_endings(error))
        return false;
    /* Here --prometheus is for the probe's result. */
    if (job->monitor != NULL && !monitor_open(job->monitor, options, &sink_metrics, error))
        return false;
    return probe_job_start(job, &options->probe, error);
}

static bool run_probe(const struct options *options, struct probe_result *old, int *status,
                      struct error *error)
{
    static struct monitor monitor;
    struct probe_job job = {.monitor = options->log != NULL ? &monitor : NULL};
    bool ok = start(&job, options, error) && follow(&job, error);
    ok &= monitor_close(&monitor, error_while(ok, error));
    if (job.result == NULL)
        return false;
    struct error unprinted;
    if (!print_result(options, job.result, old, &unprinted) && !unprinted.silent)
        ok = fail(error_while(ok, error), "%s", unprinted.text);
    if (options->prometheus != NULL)
        ok &= metrics_write_probe(options->prometheus, job.result, error_while(ok, error));
    if (job.result->failed) {
        *error = job.result->error;
        ok = false;
    }
    if (ok && !job.result->trusted)
        *status = EXIT_UNTRUSTED;
    if (ok && !meets_requirements(&options->requirements, job.result))
        *status = EXIT_UNMET;
    probe_job_free(&job);
    return ok;
}

static bool run(struct options *options, int *status, struct error *error)
{
    const char *const inputs[] = {options->compare, options->probe.target};
    if (!take_arguments(options, error) || !outputs_check(options, inputs, COUNT_OF(inputs), error))
        return false;
    if ((options->probe.probe->takes & TAKES_INPUT) != 0 && !probe_load_read(options, error))
        return false;
    if (options->compare == NULL)
        return run_probe(options, NULL, status, error);
    struct probe_result *old = memory_new(1, sizeof *old);
    bool ok = compare_load(options->compare, options->probe.probe->about.name, old, error);
    if (ok)
        ok = run_probe(options, old, status, error);
    free(old);
    return ok;
}

const struct command command_probe = {
    "probe",
    FOR_PROBE,
    "  dmon probe /data                  a check-up of that storage, in 30 seconds\n"
    "  dmon probe layers /data           which layer makes reads slow?\n"
    "  dmon probe commit /data --require 'p99_us<10000'    is it fit for etcd?\n"
    "  dmon probe mixed /data --jobs 4   what could a database get?\n"
    "  dmon probe like /new --device sdb does it bear the load that sdb has had?\n"
    "  dmon probe seqread sda --csv      a device or a file is only ever read\n",
    "dmon probe [NAME] [TARGET] [OPTIONS]",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
