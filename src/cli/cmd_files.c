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

struct listing {
    const struct format *format;
    struct table table;
    struct buf out;
    struct file_row total;
    uint64_t files, hidden[COUNT_OF(concealment_words)];
    bool failed, unwritable;
    struct error *error;
};

static void print_row(struct listing *listing, const struct file_row *row)
{
    listing->table.count = 0;
    table_add(&listing->table, row, 0);
    listing->format->page(&listing->out, &(struct page){.table = &listing->table});
    listing->table.continues = true;
}

static void flush(struct listing *listing)
{
    listing->unwritable = listing->unwritable || !print_all(&listing->out, listing->error);
    listing->out.length = 0;
}

static void visit(void *context, const struct file_row *row)
{
    struct listing *listing = context;
    struct file_row *total = &listing->total;
    listing->files++;
    listing->hidden[row->concealed] += !known(row->cached_bytes);
    total->size_bytes += row->size_bytes;
    total->cached_bytes += row->cached_bytes;
    total->dirty_bytes += row->dirty_bytes;
    total->extents += row->extents;
    total->evicted_bytes += row->evicted_bytes;
    print_row(listing, row);
    if (listing->out.length >= PRINT_AT_BYTES)
        flush(listing);
}

static void complain(void *context, const struct error *error)
{
    ((struct listing *)context)->failed = true;
    warn_user("%s", error->text);
}

static void add_total(struct listing *listing)
{
    char words[48];
    text_format(words, sizeof words, "total of %" PRIu64 " file%s", listing->files,
                listing->files == 1 ? "" : "s");
    listing->total.path = words;
    print_row(listing, &listing->total);
    listing->total.path = NULL;
}

static void explain_unknown(const struct listing *listing, bool evicts)
{
    for (size_t why = 0; why < COUNT_OF(concealment_words); why++) {
        const uint64_t count = listing->hidden[why];
        if (count > 0)
            warn_user("the cached share of %" PRIu64 " file%s is unknown%s: %s", count,
                      count == 1 ? "" : "s",
                      evicts ? ", and so is how much the eviction freed" : "",
                      concealment_words[why]);
    }
}

static int run(struct options *options, struct error *error)
{
    if (options->argument_count == 0) {
        error_set(error, 0, true, "name at least one file or directory; see 'dmon files --help'");
        return EXIT_USAGE;
    }
    struct listing listing = {.format = options->json  ? &format_json
                                        : options->csv ? &format_csv
                                                       : &format_text,
                              .error = error};
    const bool for_people = listing.format == &format_text;
    struct column_list *columns = &listing.table.columns;
    columns_pick(columns, &file_schema,
                 for_people ? "size_bytes,cached_bytes,cached_pct,dirty_bytes,extents"
                            : "path,size_bytes,cached_bytes,cached_pct,dirty_bytes,extents");
    if (options->evict)
        columns_pick(columns, &file_schema, "evicted_bytes");
    if (for_people)
        columns_pick(columns, &file_schema, "map,path");
    if (listing.format->begin != NULL)
        listing.format->begin(&listing.out, &(struct page){.table = &listing.table});
    struct file_walk walk = {.evict = options->evict,
                             .with_map = for_people,
                             .visit = visit,
                             .complain = complain,
                             .context = &listing,
                             .remembers_all = options->argument_count > 1};
    for (size_t i = 0; i < options->argument_count && !listing.unwritable; i++)
        file_walk_path(&walk, options->arguments[i]);
    if (for_people && (listing.files > 1 || (listing.files == 0 && !listing.failed)))
        add_total(&listing);
    flush(&listing);
    explain_unknown(&listing, options->evict);
    file_walk_free(&walk);
    table_free(&listing.table);
    buf_free(&listing.out);
    return listing.failed ? EXIT_FAILED : EXIT_DONE;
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
