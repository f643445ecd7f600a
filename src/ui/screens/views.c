#include "ui/screens/views.h"
#include "options.h"
#include "util/text.h"

#define EACH_VIEW(DO) DO(disks) DO(cache) DO(procs) DO(probes) DO(files) DO(cgroups) DO(events)

#define DECLARE(name) extern const struct view view_##name;
#define POINT_AT(name) &view_##name,
#define NAME(name) #name,
EACH_VIEW(DECLARE)
const struct view *const views[] = {EACH_VIEW(POINT_AT)};
const char *const view_names[] = {EACH_VIEW(NAME) NULL};
const size_t view_count = COUNT_OF(views);
_Static_assert(COUNT_OF(views) <= MOST_VIEWS, "each view has a digit as its key");

size_t view_named(const char *name)
{
    for (size_t i = 0; i < view_count; i++)
        if (text_equal(view_names[i], name))
            return i;
    return 0;
}

const struct schema *view_table(const struct view *view, const struct view_filter *filter)
{
    return filter->threads && view->table_of_threads != NULL ? view->table_of_threads : view->table;
}

uint64_t view_needs(const struct view *view, const struct view_filter *filter)
{
    return view->needs | table_need(view_table(view, filter)) |
           grouping_column(filter->grouping)->needs;
}

struct view_filter view_filter_of(const struct options *options)
{
    return (struct view_filter){&options->selection, .idle_too = options->all,
                                .traced = options->trace, .threads = options->threads,
                                .grouping = options->grouping};
}

bool view_parse_choices(const struct view *view, const char *keys, const char *sort_key,
                        struct column_list *columns, struct ordering *ordering, struct error *error)
{
    if (keys != NULL && !columns_parse(columns, view->table, keys, error))
        return false;
    return sort_key == NULL || ordering_parse(ordering, view->table, sort_key, error);
}
