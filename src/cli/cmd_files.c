/* dmon files: how much of some files is cached. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "collect/files/file_walk.h"
#include "util/text.h"

/* With the heading, the total and the prompt, so many rows fit a screen of 24 lines. */
enum { PRINT_AT_BYTES = 65536, ROWS_ON_TERMINAL = 18 };

static const char *const concealment_words[] = {
    [NOT_CONCEALED] = "the kernel does not tell it here; its owner or root may see more",
    [CONCEALED_FROM_USER] = "the kernel tells only the owner, a writer or root",
    [CONCEALED_BY_WRITER] = "a program has it open for writing, and a look could disturb that",
    [CONCEALED_ON_FUSE] = "on FUSE, opening a file can drop it from the cache",
    [CONCEALED_BY_LEASE] = "a process holds a lease, which a look would break",
    [CONCEALED_IN_ARC] = "ZFS caches in its ARC, which does not say what it holds"};

struct file_report {
    const struct format *format;
    struct listing listing;
    struct buf out;
    struct file_row total;
    struct file_row *directories; /* the totals of those that the walk is in */
    size_t depth, depth_capacity;
    struct ordering ordering;
    size_t most_rows; /* of those that are sorted */
    struct listing sorted;
    struct arena kept; /* its rows and their paths */
    uint64_t hidden[COUNT_OF(concealment_words)];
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

static void put_row(struct file_report *report, const struct file_row *row)
{
    if (report->ordering.column != NULL) {
        struct file_row *copy = memcpy(arena_take(&report->kept, sizeof *row), row, sizeof *row);
        copy->path = arena_keep(&report->kept, row->path);
        listing_add(&report->sorted, copy, 0);
        return;
    }
    print_row(report, row);
    if (report->out.length >= PRINT_AT_BYTES)
        flush(report);
}

static void put_sorted(struct file_report *report)
{
    listing_sort(&report->sorted, report->ordering);
    const size_t count = MIN(report->sorted.count, report->most_rows);
    report->ordering.column = NULL;
    for (size_t i = 0; i < count && !report->unwritable; i++)
        put_row(report, report->sorted.entries[i].row);
    if (count < report->sorted.count)
        buf_printf(&report->out, "and %zu smaller; --sort size_bytes lists them all\n",
                   report->sorted.count - count);
}

/* With one unknown part, a total is unknown. */
static void add_to(struct file_row *total, const struct file_row *row)
{
    total->files += row->files;
    total->size_bytes += row->size_bytes;
    total->cached_bytes += row->cached_bytes;
    total->dirty_bytes += row->dirty_bytes;
    total->extents += row->extents;
    total->evicted_bytes += row->evicted_bytes;
}

static void visit(void *context, const struct file_row *visited)
{
    struct file_report *report = context;
    struct file_row row = *visited;
    row.files = 1;
    report->hidden[row.concealed] += !known(row.cached_bytes);
    add_to(&report->total, &row);
    if (report->depth > 0)
        add_to(&report->directories[report->depth - 1], &row);
    else
        put_row(report, &row);
}

static void enter(void *context)
{
    struct file_report *report = context;
    *ARRAY_PUSH(report->directories, report->depth, report->depth_capacity) = (struct file_row){0};
}

static void leave(void *context, const char *path)
{
    struct file_report *report = context;
    struct file_row *directory = &report->directories[--report->depth];
    directory->path = path;
    if (report->depth > 0)
        add_to(directory - 1, directory);
    if (directory->files > 0 || report->depth == 0)
        put_row(report, directory);
}

static void complain(void *context, const struct error *error)
{
    ((struct file_report *)context)->failed = true;
    warn_user("%s", error->text);
}

static void add_total(struct file_report *report)
{
    char words[48];
    text_format(words, sizeof words, "total of %.0f file%s", report->total.files,
                report->total.files == 1 ? "" : "s");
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

static void choose_columns(struct column_list *columns, const struct options *options,
                           bool for_people)
{
    if (!for_people)
        columns_pick(columns, &cached_file_schema, "path");
    columns_pick(columns, &cached_file_schema,
                 "size_bytes,cached_bytes,cached_pct,dirty_bytes,extents");
    if (options->evict)
        columns_pick(columns, &cached_file_schema, "evicted_bytes");
    if (options->summarize)
        columns_pick(columns, &cached_file_schema, "files");
    if (for_people)
        columns_pick(columns, &cached_file_schema, options->summarize ? "path" : "map,path");
}

static bool choose_order(struct file_report *report, const char *sort, struct error *error)
{
    const struct column_list *columns = &report->listing.columns;
    char keys[160] = "";
    if (sort == NULL)
        return true;
    report->ordering.reversed = sort[0] == '-';
    for (size_t i = 0; i < columns->count; i++) {
        if (text_equal(columns->at[i]->key, sort + report->ordering.reversed))
            report->ordering.column = columns->at[i];
        text_append(keys, sizeof keys, "%s%s", i > 0 ? ", " : "", columns->at[i]->key);
    }
    return report->ordering.column != NULL ||
           fail_usage(error, "cannot sort by '%s'; give one of %s", sort, keys);
}

static void walk_paths(struct file_report *report, const struct options *options, bool for_people)
{
    struct file_walk walk = {.evict = options->evict,
                             .with_map = for_people && !options->summarize,
                             .one_file_system = options->one_file_system,
                             .visit = visit,
                             .enter = options->summarize ? enter : NULL,
                             .leave = options->summarize ? leave : NULL,
                             .complain = complain,
                             .context = report,
                             .remembers_all = options->argument_count > 1};
    for (size_t i = 0; i < options->argument_count && !report->unwritable; i++)
        file_walk_path(&walk, options->arguments[i]);
    file_walk_free(&walk);
}

static bool run(struct options *options, int *status, struct error *error)
{
    if (options->argument_count == 0)
        return fail_usage(error, "name at least one file or directory; see 'dmon files --help'");
    struct file_report report = {.format = output_format(options), .error = error};
    const bool for_people = report.format == &format_text;
    choose_columns(&report.listing.columns, options, for_people);
    /* On a terminal, the total and the largest come first, and fit the screen. */
    const bool is_brief = for_people && options->sort == NULL && isatty(STDOUT_FILENO);
    report.most_rows = is_brief ? ROWS_ON_TERMINAL : SIZE_MAX;
    if (!choose_order(&report, is_brief ? "size_bytes" : options->sort, error))
        return false;
    if (report.format->begin != NULL)
        report.format->begin(&report.out, &(struct page){.listing = &report.listing});
    walk_paths(&report, options, for_people);
    const bool has_total = options->summarize && options->argument_count == 1;
    const bool needs_total =
        for_people && !has_total &&
        (report.total.files > 1 || (report.total.files == 0 && !report.failed));
    if (needs_total && is_brief)
        add_total(&report);
    put_sorted(&report);
    if (needs_total && !is_brief)
        add_total(&report);
    flush(&report);
    explain_unknown(&report, options->evict);
    listing_free(&report.listing);
    listing_free(&report.sorted);
    arena_free(&report.kept);
    free(report.directories);
    buf_free(&report.out);
    *status = report.failed ? EXIT_FAILED : EXIT_DONE;
    return !report.unwritable;
}

const struct command command_files = {
    "files",
    FOR_FILES,
    "  dmon files /var/lib/postgresql    is the database in the cache?\n"
    "  dmon files --summarize /srv       how much of each directory is?\n"
    "  dmon files --evict big.iso        drop one file, for a cold test\n"
    "In the map, # is cached, + mostly, : partly, and . not.\n",
    "dmon files [OPTIONS] PATH ...",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
