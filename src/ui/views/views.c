#include "ui/views/views.h"

#define EACH_VIEW(DO) DO(disks) DO(cache) DO(procs) DO(probes)

#define DECLARE(name) extern const struct view view_##name;
#define POINT_AT(name) &view_##name,
#define NAME(name) #name,
EACH_VIEW(DECLARE)
const struct view *const views[] = {EACH_VIEW(POINT_AT)};
const char *const view_names[] = {EACH_VIEW(NAME) NULL};
const size_t view_count = COUNT_OF(views);
_Static_assert(COUNT_OF(views) <= MOST_VIEWS, "each view has a digit as its key");

uint32_t view_needs(const struct view *view)
{
    return view->needs | table_need(view->table);
}

bool view_parse_choices(const struct view *view, const char *keys, const char *sort_key,
                        struct column_list *columns, struct ordering *ordering, struct error *error)
{
    if (keys != NULL && !columns_parse(columns, view->table, keys, error))
        return false;
    return sort_key == NULL || ordering_parse(ordering, view->table, sort_key, error);
}
