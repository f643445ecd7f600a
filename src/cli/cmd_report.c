/* dmon report: summarises logs, captures or a recording in one pass, each host apart. */
#include <fcntl.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "report/hosts.h"
#include "report/report.h"
#include "report/sections.h"
#include "util/safe_path.h"
#include "util/text.h"

/* One period of the input. */
struct report {
    const struct options *options;
    struct series series;
    struct summary **summaries; /* one for each host; there is always a first */
    size_t count, capacity;
    struct listing rows;
};

static struct summary *add_summary(struct report *report)
{
    const struct options *options = report->options;
    struct summary *summary = memory_new(1, sizeof *summary);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the array is of pointers
    *ARRAY_PUSH(report->summaries, report->count, report->capacity) = summary;
    summary_init(summary, &options->selection, options->html != NULL);
    summary->place = report->count - 1;
    summary->makes_studies = options->sizing || options->versus != NULL;
    text_copy(summary->focus.program, sizeof summary->focus.program, text_or(options->program, ""));
    for (size_t i = 0; i < report->count; i++)
        summary_share_memory(report->summaries[i], report->count);
    return summary;
}

static void drop_summaries(struct report *report)
{
    while (report->count > 0) {
        summary_free(report->summaries[--report->count]);
        free(report->summaries[report->count]);
    }
}

/* One that has no host yet is any host's. NULL if there is none. */
static struct summary *summary_of(const struct report *report, const char *host)
{
    for (size_t i = report->count; i-- > 0;)
        if (text_equal(report->summaries[i]->host, host) || report->summaries[i]->host[0] == '\0')
            return report->summaries[i];
    return NULL;
}

static bool take_frame(struct report *report, struct error *error)
{
    const struct frame *frame = report->series.frame;
    char host[sizeof report->summaries[0]->host];
    text_copy(host, sizeof host, join_check_host(&report->series.joins));
    struct summary *summary = summary_of(report, host);
    if (summary == NULL && report->count == MOST_HOSTS)
        return fail(error, "more than %d hosts; name fewer files", MOST_HOSTS);
    if (summary == NULL)
        summary = add_summary(report);
    text_copy(summary->host, sizeof summary->host, host);
    selection_fill(&report->options->selection, (struct arrangement){0}, frame, &report->rows);
    return summary_take(summary, frame, &report->rows, error);
}

static bool summarise(struct report *report, const struct series_request *files,
                      struct error *error)
{
    enum next next = NEXT_FOUND;
    add_summary(report);
    if (!series_open(&report->series, files, true, error))
        return false;
    while ((next = series_next(&report->series, error)) == NEXT_FOUND) {
        if (report->series.restarted) {
            drop_summaries(report);
            add_summary(report);
        }
        if (!take_frame(report, error))
            return false;
    }
    if (next == NEXT_END && files->count > 1 && join_check_found_extract(&report->series.joins))
        return fail(error,
                    "two of the files have the same samples with other rows or columns, as a "
                    "log and its extract do, so they would count twice; name only one");
    for (size_t i = 0; i < report->count; i++)
        summary_finish(report->summaries[i]);
    return next == NEXT_END;
}

/* Where the period of --versus begins, if the report's own begins so. */
static bool place_versus(const char *text, struct timestamp begins, int64_t *ns,
                         struct error *error)
{
    struct moment moment;
    int64_t shift_ns = NS_PER_DAY;
    if (text_equal(text, "yesterday") || (text[0] == '-' && parse_duration(text + 1, 0, &shift_ns)))
        *ns = begins.ns - shift_ns;
    else if (moment_parse(text, &moment))
        *ns = moment_resolve(moment, timestamp_minus(begins, 86400));
    else
        return fail_usage(error,
                          "--versus cannot take '%s'; give yesterday, a shift such as -7d, "
                          "or a time such as 13:00",
                          text);
    return true;
}

static bool summarise_versus(struct report *before, const struct report *after,
                             struct series_request *files, struct error *error)
{
    const struct series *own = &after->series;
    int64_t from_ns = 0;
    int64_t ends_ns = 0;
    if (!series_check_samples(own, error) ||
        !place_versus(after->options->versus, own->begins, &from_ns, error))
        return false;
    for (size_t i = 0; i < files->count; i++)
        if (text_equal(files->paths[i], "-"))
            return fail_usage(error, "--versus reads its input twice, so it needs a file, not '-'");
    for (size_t i = 0; i < after->count; i++)
        ends_ns = MAX(ends_ns, after->summaries[i]->timeline.last.ns);
    /* The two periods' samples are not in step. */
    const struct summary *first = after->summaries[0];
    const int64_t slack_ns =
        (int64_t)(or_zero(ratio(first->seconds, (double)first->samples)) * 5e8);
    files->options.from = (struct moment){MOMENT_EXACT, from_ns - slack_ns};
    files->options.to =
        (struct moment){MOMENT_EXACT, from_ns + ends_ns - own->begins.ns + slack_ns};
    files->options.lead_in_s = 0;
    if (!summarise(before, files, error))
        return false;
    if (series_check_samples(&before->series, error))
        return true;
    error_hint(error, "--versus asks for %s and after",
               timestamp_plain((struct timestamp){from_ns, own->begins.offset_s}).text);
    return false;
}

static bool check_focus(const struct report *report, struct error *error)
{
    for (size_t i = 0; i < report->count; i++)
        if (report->options->program == NULL || report->summaries[i]->focus.is_found)
            return true;
    return fail(error, "the input has nothing on '%s'; only a recording knows programs",
                report->options->program);
}

static bool make_report(struct report *report, struct report *before, struct inputs *inputs,
                        struct error *error)
{
    const struct options *options = report->options;
    struct series_request *files = &inputs->files;
    files->can_restart = true;
    files->options.lead_in_s = LOOKS_BACK_S;
    files->options.needs = inputs->is_recording ? findings_tables() : 0;
    if (!summarise(report, files, error))
        return false;
    if (options->versus != NULL && !summarise_versus(before, report, files, error))
        return false;
    if (options->sizing && !series_check_samples(&report->series, error))
        return false;
    for (size_t i = 0; i < report->count; i++) {
        struct summary *summary = report->summaries[i];
        sections_fill(summary, summary_of(before, summary->host), options->versus != NULL,
                      options->sizing);
    }
    return inputs_conclude(inputs, &report->series, error) &&
           wanted_names_check_selection(&inputs->wanted, error) && check_focus(report, error);
}

static bool write_page(const struct report *report, struct error *error)
{
    const char *path = report->options->html;
    struct buf page = {0};
    report_add_html(&page, (const struct summary *const *)report->summaries, report->count);
    int fd = output_open(path, O_WRONLY | O_CREAT, MODE_PRIVATE, error);
    const bool written = fd >= 0 && output_finish(&fd, path, &page, error);
    buf_free(&page);
    return written;
}

static bool publish(struct report *report, struct error *error)
{
    const struct options *options = report->options;
    struct buf out = {0};
    for (size_t i = 0; options->json && i < report->count; i++)
        report_add_json(&out, report->summaries[i]);
    hosts_rank(report->summaries, report->count);
    if (!options->json && options->html == NULL)
        report_add_text(&out, (const struct summary *const *)report->summaries, report->count);
    const bool ok = (options->html == NULL || write_page(report, error)) && print_all(&out, error);
    buf_free(&out);
    return ok;
}

static void report_free(struct report *report)
{
    drop_summaries(report);
    free(report->summaries);
    listing_free(&report->rows);
    series_close(&report->series);
}

static bool run(struct options *options, int *status, struct error *error)
{
    static struct report report, before;
    struct inputs inputs;
    report.options = before.options = options;
    *status = EXIT_DONE;
    const bool ok = inputs_from_arguments(options, &inputs, error) &&
                    make_report(&report, &before, &inputs, error) && publish(&report, error);
    report_free(&report);
    report_free(&before);
    inputs_free(&inputs);
    return ok;
}

const struct command command_report = {
    "report",
    FOR_REPORT,
    "  dmon report --from 'yesterday 22:00'          what the service has recorded\n"
    "  dmon report disk.csv --from 02:45 --to 03:30  only the small hours\n"
    "  dmon report --from 14:00 --versus yesterday   what has changed\n"
    "  dmon report --sizing sdb                      what volume its load needs\n"
    "  dmon report night --html night.html           a page to attach to a ticket\n",
    "dmon report [FILE ...|DIR] [OPTIONS] [DEVICE ...]    FILE may be .gz or -",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
