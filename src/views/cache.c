/* The machine's memory, which is in the row `total`. */
#include "views/view.h"

static void add_host_columns(struct column_list *columns)
{
    struct column_list all = {0};
    columns_add_all(&all, &disk_schema);
    columns_pick(columns, &disk_schema, "time,interval_s,device");
    for (size_t i = 0; i < all.count; i++)
        if ((all.at[i]->needs & NEED_MEMORY) != 0)
            columns_add(columns, all.at[i]);
}

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    (void)filter;
    if (frame_total(frame) != NULL)
        listing_add(listing, frame_total(frame), 0);
    return listing->count > 0;
}

const struct view view_cache = {
    "Cache", &disk_schema,
    .columns = "time,cached_kib,active_kib,dirty_kib,writeback_kib,dirtied_kib_s,written_kib_s,"
               "evicted_kib_s,refault_kib_s,pressure_some_pct",
    .columns_for_programs = add_host_columns, .list = list};
