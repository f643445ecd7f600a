/* dmon report: summarises logs, captures or a recording in one pass, each host apart. */
#include <fcntl.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "report/report.h"
#include "util/safe_path.h"
#include "util/text.h"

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
    for (size_t i = 0; i < report->count; i++)
        summary_share_memory(&report->summaries[i], report->count);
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

static bool take_frames(struct report *report, struct error *error)
{
    enum next next = NEXT_FOUND;
    add_summary(report);
    while ((next = series_next(&report->series, error)) == NEXT_FOUND) {
        if (report->series.restarted) {
            drop_summaries(report);
            add_summary(report);
        }
        if (!take_frame(report, error))
            return false;
    }
    return next == NEXT_END;
}

static bool summarise(struct report *report, struct error *error)
{
    struct series_request *files = &report->inputs.files;
    files->can_restart = true;
    files->options.needs = report->inputs.is_recording ? findings_tables() : 0;
    if (!series_open(&report->series, files, true, error) || !take_frames(report, error))
        return false;
    if (report->series.count > 1 && join_check_found_extract(&report->series.joins))
        return fail(error,
                    "two of the files have the same samples with other rows or columns, as a "
                    "log and its extract do, so they would count twice; name only one");
    for (size_t i = 0; i < report->count; i++)
        summary_finish(&report->summaries[i]);
    return inputs_conclude(&report->inputs, &report->series, error) &&
           wanted_names_check_selection(&report->inputs.wanted, error);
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
    "  dmon report --from 'yesterday 22:00'          what the service has recorded\n"
    "  dmon report disk.csv --from 02:45 --to 03:30  only the small hours\n"
    "  dmon report night --html night.html           a page to attach to a ticket\n",
    "dmon report [FILE ...|DIR] [OPTIONS] [DEVICE ...]    FILE may be .gz or -",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
