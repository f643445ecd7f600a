/* The files that take the I/O. */
#include "model/tables/active_files.h"
#include "util/text.h"
#include "views/view.h"

#define UNTRACED "advance_kib_s,cached_bytes,dirty_bytes,size_bytes,"
#define TRACED \
    "read_kib_s,write_kib_s,dirtied_kib_s,asked_kib_s,hit_pct,syncs_s,sync_ms,cached_bytes,dirty_" \
    "bytes,"
#define NAMES "device,command,pid,users,path"

/* A recording has such a row in each sample, to show that it has the sample. */
static bool is_empty_rest(const struct active_file_row *file)
{
    const double kib_s = or_zero(file->read_kib_s + file->write_kib_s) +
                         or_zero(file->asked_kib_s) + or_zero(file->dirtied_kib_s) +
                         or_zero(file->advance_kib_s);
    return kib_s == 0 && !(file->dirty_bytes > 0) && text_equal(text_or(file->path, ""), REST_NAME);
}

/* The filter may match its path, or the program that uses it. */
static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *files = frame_table(frame, &active_file_schema);
    for (size_t i = 0; i < files->count; i++) {
        const struct active_file_row *file = table_row(files, i);
        if (is_empty_rest(file))
            continue;
        if (selection_covers_user(filter->selection, frame, file->path, file->device) ||
            selection_covers_user(filter->selection, frame, file->command, file->device))
            listing_add(listing, file, 0);
    }
    listing_sort(listing, filter->arrangement.ordering);
    return true;
}

static const char *choose_columns(const struct view_filter *filter)
{
    return filter->traced ? TRACED NAMES : UNTRACED NAMES;
}

const struct view view_files = {"Files", &active_file_schema, .choose_columns = choose_columns,
                                .list = list};
