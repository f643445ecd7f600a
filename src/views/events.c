/* Findings, marks, probes and losses. */
#include "model/tables/events.h"
#include "views/view.h"

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *events = frame_table(frame, &event_schema);
    listing_add_array(listing, events->rows, events->count, sizeof(struct event_row));
    listing_sort(listing, filter->arrangement.ordering);
    return listing->count > 0;
}

const struct view view_events = {"Events", &event_schema, .columns = "start,end,kind,device,text",
                                 .list = list};
