/* The devices. */
#include "views/view.h"

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    selection_fill(filter->selection, filter->arrangement, frame, listing);
    return true;
}

const struct view view_disks = {"Disks", &disk_schema, .list = list};
