/* dmon report: summarises a log or a capture in one pass. */
#include <fcntl.h>

#include "cli/commands.h"
#include "cli/recording.h"
#include "formats/report.h"
#include "util/place.h"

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

static bool summarise(const struct options *options, struct source *source, struct summary *summary,
                      struct error *error)
{
    const struct frame *frame = &source->frame;
    struct table rows = {0};
    enum next next = source_next(source, error);
    const struct timestamp first = frame->time;
    struct window window = window_for(options, first);
    const bool any = next == NEXT_FOUND;
    if (any && window.to_ns < window.from_ns)
        return fail_usage(error, "--to is before --from");
    for (; next == NEXT_FOUND; next = source_next(source, error)) {
        const int64_t ns = as_meant(options->from, frame->time, first);
        if (ns >= window.restart_ns) {
            window = (struct window){window.restart_ns, INT64_MAX, INT64_MAX};
            summary_free(summary);
            summary_init(summary, options->html != NULL);
        }
        if (ns < window.from_ns || as_meant(options->to, frame->time, first) > window.to_ns)
            continue;
        selection_fill(&options->selection, (struct arrangement){0}, frame, &rows);
        if (!summary_take(summary, frame, &rows, error))
            break;
    }
    table_free(&rows);
    summary_finish(summary);
    if (next == NEXT_END && any && summary->samples == 0)
        warn_user("no sample lies between --from and --to; the file begins at %s",
                  timestamp_plain(first).text);
    if (next == NEXT_END && source->warning[0] != '\0')
        warn_user("%s", source->warning);
    return next == NEXT_END;
}

static bool write_page(const char *path, const struct summary *summary, struct error *error)
{
    struct buf page = {0};
    report_add_html(&page, summary);
    int fd = output_open(path, O_WRONLY | O_CREAT, MODE_PRIVATE, error);
    const bool written = fd >= 0 && output_finish(&fd, path, &page, error);
    buf_free(&page);
    return written;
}

static int run(struct options *options, struct error *error)
{
    static struct source source;
    struct source_options reading;
    struct summary summary;
    struct buf out = {0};
    if (!recording_arguments(options, &reading, error))
        return EXIT_FAILED;
    summary_init(&summary, options->html != NULL);
    if (source_open(&source, options->arguments[0], reading, error) &&
        summarise(options, &source, &summary, error) &&
        (options->html == NULL || write_page(options->html, &summary, error))) {
        if (options->json || options->html == NULL)
            (options->json ? report_add_json : report_add_text)(&out, &summary);
        print_all(&out, error);
    }
    buf_free(&out);
    summary_free(&summary);
    source_close(&source);
    return EXIT_DONE;
}

const struct command command_report = {
    "report",
    FOR_REPORT,
    "  dmon report disk.csv                          what went wrong, and where?\n"
    "  dmon report disk.csv --from 02:45 --to 03:30  only the small hours\n"
    "  dmon report disk.csv --html night.html        a page to attach to a ticket\n",
    "dmon report FILE [OPTIONS] [DEVICE ...]     FILE may be gzipped, or -",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
