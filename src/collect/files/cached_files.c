/* Lists held files with their share of the cache: those of one process, and the most cached of all.
 */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "collect/collector.h"
#include "collect/files/borrow.h"
#include "util/io.h"
#include "util/text.h"

enum { MOST_CACHED_PER_DEVICE = 32, MOST_CACHED_FILES = 256, MOST_OPENED_FILES = 512 };

struct file_search {
    struct frame *frame;
    struct table *table;
    struct name_map seen;
    struct file_row rest;
};

static void add_file(const struct file_finder *finder, const struct held *held, void *context)
{
    const struct file_search *search = context;
    struct arena *texts = &search->frame->texts;
    struct descriptor descriptor = {UNKNOWN, .access = "map"};
    char text[PATH_MAX];
    if (!held_is_stored(finder, held, text, sizeof text) ||
        search->table->count >= MOST_OPENED_FILES)
        return;
    if (held->descriptor != NULL)
        held_read_descriptor(finder, held, &descriptor);
    struct file_row *row = frame_add_row(search->frame, search->table->schema);
    row->device = arena_keep(texts, text);
    row->access = descriptor.access;
    row->position_bytes = descriptor.position_bytes;
    row->pid = held->pid;
    borrow_and_measure(finder, held, row);
    if (held->mapped_path == NULL)
        io_read_link(finder->proc, held->link, text, sizeof text);
    row->path = arena_keep(texts, text_or(held->mapped_path, text));
    row->command = held_command(finder, held, texts);
}

static void collect_open_files(void *state, const struct collect_request *request,
                               struct frame *frame)
{
    (void)state;
    const struct file_finder *finder = file_finder_get();
    struct file_search search = {frame, .table = frame_open_table(frame, &open_file_schema)};
    search.table->state.partial = !held_visit_open(finder, request->opened_pid, add_file, &search);
    if (!search.table->state.partial)
        held_visit_mapped(finder, request->opened_pid, add_file, &search);
}

const struct collector collector_open_files = {
    "dmon-open", &open_file_schema, .of_opened_process = true, .collect = collect_open_files};

static int more_cached_first(const void *a, const void *b)
{
    const double x = or_zero(((const struct file_row *)a)->cached_bytes);
    const double y = or_zero(((const struct file_row *)b)->cached_bytes);
    return (x < y) - (x > y);
}

static void add_to_rest(struct file_row *rest, const struct file_row *file)
{
    rest->size_bytes = add_known(rest->size_bytes, file->size_bytes);
    rest->cached_bytes = add_known(rest->cached_bytes, file->cached_bytes);
    rest->dirty_bytes = add_known(rest->dirty_bytes, file->dirty_bytes);
}

static void keep_most_cached(struct file_search *search)
{
    struct table *table = search->table;
    struct file_row *files = table->rows;
    if (table->count > 1)
        qsort(files, table->count, sizeof *files, more_cached_first);
    /* Some of each device, so that the screen has files to show whichever is selected. */
    struct name_map counts = NAME_MAP_OF(size_t, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        size_t *on_device = name_map_obtain(&counts, text_or(files[i].device, ""), NULL);
        if (++*on_device <= MOST_CACHED_PER_DEVICE && kept < MOST_CACHED_FILES)
            files[kept++] = files[i];
        else
            add_to_rest(&search->rest, &files[i]);
    }
    table->count = kept;
    name_map_clear(&counts);
}

static void count_file(const struct file_finder *finder, const struct held *held, void *context)
{
    struct file_search *search = context;
    bool added = false;
    name_map_obtain(&search->seen, held_identity(held).text, &added);
    if (added && S_ISREG(held->status.stx_mode))
        add_file(finder, held, search);
    if (search->table->count == MOST_OPENED_FILES)
        keep_most_cached(search);
}

/* Among the files of all processes that may be read, those that hold the most cache. */
static void collect_most_cached(void *state, const struct collect_request *request,
                                struct frame *frame)
{
    (void)state, (void)request;
    const struct file_finder *finder = file_finder_get();
    struct file_search search = {frame, frame_open_table(frame, &cached_file_schema),
                                 .rest = file_row_unknown(REST_NAME)};
    /* Descriptors come first, since a file that is only mapped cannot be measured. */
    held_visit_all(finder, false, count_file, &search);
    held_visit_all(finder, true, count_file, &search);
    keep_most_cached(&search);
    if (known(search.rest.size_bytes))
        *(struct file_row *)frame_add_row(frame, &cached_file_schema) = search.rest;
    search.table->state.partial = geteuid() != 0;
    name_map_clear(&search.seen);
}

const struct collector collector_cached_files = {
    "dmon-cached", &cached_file_schema, .pause_ns = 3 * NS_PER_S, .collect = collect_most_cached};
