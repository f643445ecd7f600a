#include "views/view.h"

#include "options.h"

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
