/* The devices. */
#include "views/selected_total.h"
#include "views/view.h"

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    static struct disk_row total;
    if (filter->for_programs)
        selection_fill(filter->selection, filter->arrangement, frame, listing);
    else
        selected_total_fill(filter->selection, filter->arrangement, frame, listing, &total);
    return true;
}

const struct view view_disks = {"Disks", &disk_schema, .list = list};
