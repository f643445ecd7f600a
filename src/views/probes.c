/* The notes that probes have left. */
#include "model/tables/events.h"
#include "views/view.h"

static void add_columns(struct column_list *columns)
{
    columns_pick(columns, &disk_schema, "time,note");
}

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    (void)filter;
    const struct table *events = frame_table(frame, &event_schema);
    for (size_t i = 0; frame_total(frame) != NULL && i < events->count; i++)
        if (event_is(table_row(events, i), "probe")) {
            listing_add(listing, frame_total(frame), 0);
            return true;
        }
    return false;
}

const struct view view_probes = {"Probes", &disk_schema, .columns = "time,note",
                                 .columns_for_programs = add_columns, .list = list};
