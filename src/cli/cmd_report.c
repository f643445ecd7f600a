/* dmon report: summarises logs or captures in one pass, each host apart. */
#include <fcntl.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "formats/report/report.h"
#include "util/safe_path.h"
#include "util/text.h"

struct window {
    int64_t from_ns, to_ns;
    int64_t restart_ns; /* if the file gets this far, --from meant this and not the first day's */
};

static int64_t end_after(struct moment to, struct timestamp start)
{
    return to.kind == MOMENT_NONE ? INT64_MAX : moment_resolve(to, start);
}

/* A time of day is its first occurrence in the file. If the file begins after it, it is the next
 * day's, unless the file ends before that or --to shows that the first day is meant. */
static struct window window_for(const struct options *options, struct timestamp first)
{
    if (options->from.kind == MOMENT_NONE)
        return (struct window){INT64_MIN, end_after(options->to, first), INT64_MAX};
    const struct timestamp from = {moment_resolve(options->from, first), first.offset_s};
    const struct timestamp day_before = {from.ns - NS_PER_DAY, first.offset_s};
    const int64_t offset_ns = first.offset_s * NS_PER_S;
    const bool is_next_day =
        options->from.kind == MOMENT_OF_DAY &&
        (from.ns + offset_ns) / NS_PER_DAY != (first.ns + offset_ns) / NS_PER_DAY;
    if (is_next_day && end_after(options->to, day_before) >= first.ns)
        return (struct window){day_before.ns, end_after(options->to, day_before),
                               options->to.kind == MOMENT_NONE ? from.ns : INT64_MAX};
    return (struct window){from.ns, end_after(options->to, from), INT64_MAX};
}

/* The window is in the file's first offset, but a time without one means what the clock showed,
 * also after it has changed for the summer. */
static int64_t as_meant(struct moment bound, struct timestamp time, struct timestamp first)
{
    return time.ns + (bound.kind == MOMENT_EXACT ? 0 : time.offset_s - first.offset_s) * NS_PER_S;
}

struct report {
    const struct options *options;
    struct inputs inputs;
    struct series series;
    struct summary *summaries; /* one for each host; there is always a first */
    size_t count, capacity;
    struct listing rows;
};

static struct summary *add_summary(struct report *report)
{
    struct summary *summary = ARRAY_PUSH(report->summaries, report->count, report->capacity);
    summary_init(summary, &report->options->selection, report->options->html != NULL);
    summary->place = report->count - 1;
    return summary;
}

static void drop_summaries(struct report *report)
{
    while (report->count > 0)
        summary_free(&report->summaries[--report->count]);
}

static bool take_frame(struct report *report, struct error *error)
{
    const struct frame *frame = report->series.frame;
    struct summary *summary = NULL;
    char host[sizeof summary->host];
    text_copy(host, sizeof host, join_check_host(&report->series.joins));
    for (size_t i = report->count; summary == NULL && i-- > 0;)
        if (text_equal(report->summaries[i].host, host) || report->summaries[i].host[0] == '\0')
            summary = &report->summaries[i];
    if (summary == NULL && report->count == MOST_HOSTS)
        return fail(error, "more than %d hosts; name fewer files", MOST_HOSTS);
    if (summary == NULL)
        summary = add_summary(report);
    text_copy(summary->host, sizeof summary->host, host);
    selection_fill(&report->options->selection, (struct arrangement){0}, frame, &report->rows);
    return summary_take(summary, frame, &report->rows, error);
}

/* Takes the frames of the window, from the one in hand on. */
static bool take_window(struct report *report, struct error *error)
{
    const struct options *options = report->options;
    const struct timestamp first = report->series.frame->time;
    struct window window = window_for(options, first);
    if (window.to_ns < window.from_ns)
        return fail_usage(error, "--to is before --from");
    enum next next = NEXT_FOUND;
    for (; next == NEXT_FOUND; next = series_next(&report->series, error)) {
        const struct frame *frame = report->series.frame;
        const int64_t ns = as_meant(options->from, frame->time, first);
        wanted_names_take(&report->inputs.wanted, frame);
        if (ns >= window.restart_ns) {
            window = (struct window){window.restart_ns, INT64_MAX, INT64_MAX};
            drop_summaries(report);
            add_summary(report);
        }
        if (ns < window.from_ns || as_meant(options->to, frame->time, first) > window.to_ns)
            continue;
        if (!take_frame(report, error))
            return false;
    }
    if (next == NEXT_END && report->summaries[0].samples == 0)
        warn_user("no sample lies between --from and --to; the file begins at %s",
                  timestamp_plain(first).text);
    return next == NEXT_END;
}

static bool summarise(struct report *report, struct error *error)
{
    if (!series_open(&report->series, &report->inputs.files, true, error))
        return false;
    add_summary(report);
    const enum next first = series_next(&report->series, error);
    if (first == NEXT_FAILED || (first == NEXT_FOUND && !take_window(report, error)))
        return false;
    if (report->series.count > 1 && join_check_found_extract(&report->series.joins))
        return fail(error,
                    "two of the files have the same samples with other rows or columns, as a "
                    "log and its extract do, so they would count twice; name only one");
    for (size_t i = 0; i < report->count; i++)
        summary_finish(&report->summaries[i]);
    return inputs_conclude(&report->inputs, &report->series, error);
}

static bool write_page(const struct report *report, struct error *error)
{
    const char *path = report->options->html;
    struct buf page = {0};
    report_add_html(&page, report->summaries, report->count);
    int fd = output_open(path, O_WRONLY | O_CREAT, MODE_PRIVATE, error);
    const bool written = fd >= 0 && output_finish(&fd, path, &page, error);
    buf_free(&page);
    return written;
}

static bool publish(const struct report *report, struct error *error)
{
    const struct options *options = report->options;
    struct buf out = {0};
    if (options->html != NULL && !write_page(report, error))
        return false;
    if (options->json)
        for (size_t i = 0; i < report->count; i++)
            report_add_json(&out, &report->summaries[i]);
    else if (options->html == NULL)
        report_add_text(&out, report->summaries, report->count);
    const bool printed = print_all(&out, error);
    buf_free(&out);
    return printed;
}

static bool run(struct options *options, int *status, struct error *error)
{
    struct report report = {.options = options};
    *status = EXIT_DONE;
    bool ok = inputs_from_arguments(options, &report.inputs, error);
    if (ok)
        ok = summarise(&report, error) && publish(&report, error);
    drop_summaries(&report);
    free(report.summaries);
    listing_free(&report.rows);
    series_close(&report.series);
    inputs_free(&report.inputs);
    return ok;
}

const struct command command_report = {
    "report",
    FOR_REPORT,
    "  dmon report disk.csv                          what went wrong, and where?\n"
    "  dmon report disk.csv --from 02:45 --to 03:30  only the small hours\n"
    "  dmon report disk.csv --html night.html        a page to attach to a ticket\n",
    "dmon report FILE ... [OPTIONS] [DEVICE ...]     FILE may be gzipped, or -",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
