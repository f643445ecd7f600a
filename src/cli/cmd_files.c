/* dmon files: how much of some files is cached. */
#include <inttypes.h>

#include "cli/commands.h"
#include "collect/files/file_walk.h"
#include "util/text.h"

enum { PRINT_AT_BYTES = 65536 };

static const char *const concealment_words[] = {
    [CONCEALED_BY_KERNEL] = "the kernel tells only the owner, a writer or root",
    [CONCEALED_BY_LEASE] = "a process holds a lease, which a look would break",
    [CONCEALED_IN_ARC] = "ZFS caches in its ARC, which does not say what it holds"};

struct file_report {
    const struct format *format;
    struct listing listing;
    struct buf out;
    struct file_row total;
    uint64_t files, hidden[COUNT_OF(concealment_words)];
    bool failed, unwritable;
    struct error *error;
};

static void print_row(struct file_report *report, const struct file_row *row)
{
    report->listing.count = 0;
    listing_add(&report->listing, row, 0);
    report->format->page(&report->out, &(struct page){.listing = &report->listing});
    report->listing.continues = true;
}

static void flush(struct file_report *report)
{
    report->unwritable = report->unwritable || !print_all(&report->out, report->error);
    report->out.length = 0;
}

static void visit(void *context, const struct file_row *row)
{
    struct file_report *report = context;
    struct file_row *total = &report->total;
    report->files++;
    report->hidden[row->concealed] += !known(row->cached_bytes);
    total->size_bytes += row->size_bytes;
    total->cached_bytes += row->cached_bytes;
    total->dirty_bytes += row->dirty_bytes;
    total->extents += row->extents;
    total->evicted_bytes += row->evicted_bytes;
    print_row(report, row);
    if (report->out.length >= PRINT_AT_BYTES)
        flush(report);
}

static void complain(void *context, const struct error *error)
{
    ((struct file_report *)context)->failed = true;
    warn_user("%s", error->text);
}

static void add_total(struct file_report *report)
{
    char words[48];
    text_format(words, sizeof words, "total of %" PRIu64 " file%s", report->files,
                report->files == 1 ? "" : "s");
    report->total.path = words;
    print_row(report, &report->total);
    report->total.path = NULL;
}

static void explain_unknown(const struct file_report *report, bool evicts)
{
    for (size_t why = 0; why < COUNT_OF(concealment_words); why++) {
        const uint64_t count = report->hidden[why];
        if (count > 0)
            warn_user("the cached share of %" PRIu64 " file%s is unknown%s: %s", count,
                      count == 1 ? "" : "s",
                      evicts ? ", and so is how much the eviction freed" : "",
                      concealment_words[why]);
    }
}

static bool run(struct options *options, int *status, struct error *error)
{
    if (options->argument_count == 0)
        return fail_usage(error, "name at least one file or directory; see 'dmon files --help'");
    struct file_report report = {.format = output_format(options), .error = error};
    const bool for_people = report.format == &format_text;
    struct column_list *columns = &report.listing.columns;
    columns_pick(columns, &file_schema,
                 for_people ? "size_bytes,cached_bytes,cached_pct,dirty_bytes,extents"
                            : "path,size_bytes,cached_bytes,cached_pct,dirty_bytes,extents");
    if (options->evict)
        columns_pick(columns, &file_schema, "evicted_bytes");
    if (for_people)
        columns_pick(columns, &file_schema, "map,path");
    if (report.format->begin != NULL)
        report.format->begin(&report.out, &(struct page){.listing = &report.listing});
    struct file_walk walk = {.evict = options->evict,
                             .with_map = for_people,
                             .visit = visit,
                             .complain = complain,
                             .context = &report,
                             .remembers_all = options->argument_count > 1};
    for (size_t i = 0; i < options->argument_count && !report.unwritable; i++)
        file_walk_path(&walk, options->arguments[i]);
    if (for_people && (report.files > 1 || (report.files == 0 && !report.failed)))
        add_total(&report);
    flush(&report);
    explain_unknown(&report, options->evict);
    file_walk_free(&walk);
    listing_free(&report.listing);
    buf_free(&report.out);
    *status = report.failed ? EXIT_FAILED : EXIT_DONE;
    return !report.unwritable;
}

const struct command command_files = {
    "files",
    FOR_FILES,
    "  dmon files /var/lib/postgresql    is the database in the cache?\n"
    "  dmon files --evict big.iso        drop one file, for a cold test\n"
    "In the map, # is cached, + mostly, : partly, and . not.\n",
    "dmon files [OPTIONS] PATH ...",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
