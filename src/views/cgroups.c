/* Services, containers and pods. */
#include <limits.h>

#include "model/tables/cgroups.h"
#include "util/text.h"
#include "views/cgroup_tree.h"
#include "views/view.h"

/* systemd makes a cgroup for every mount and socket, and few of them ever touch a file. */
static bool is_worth_a_row(const struct view_filter *filter, const struct cgroup_row *row)
{
    if (cgroup_is_active(row) || filter->selection->active_only)
        return cgroup_is_active(row);
    const bool has_limit = row->limit != NULL || known(row->memory_limit_kib);
    const bool is_top = text_equal(text_or(row->cgroup, ""), "/");
    return filter->idle_too || is_top || has_limit || row->device != NULL || row->cached_kib > 0;
}

static bool is_folded_away(const struct view_filter *filter, const struct cgroup_row *row)
{
    char folded[PATH_MAX];
    const char *path = text_or(row->cgroup, "");
    for (const char *at = text_or(filter->folded, "");
         text_next_word(&at, '\n', folded, sizeof folded);)
        if (cgroup_contains(folded, path) && !text_equal(folded, path))
            return true;
    return false;
}

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *cgroups = frame_table(frame, &cgroup_schema);
    struct scope scope = {.selection = filter->selection, .frame = frame};
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (!is_worth_a_row(filter, row) || is_folded_away(filter, row))
            continue;
        if (scope_has_user(&scope, row->name, row->device) ||
            scope_has_user(&scope, row->cgroup, row->device))
            listing_add(listing, row, 0);
    }
    scope_free(&scope);
    listing_sort(listing, filter->arrangement.ordering);
    if (filter->arrangement.ordering.column == NULL)
        cgroup_tree_arrange(listing);
    return true;
}

const struct view view_cgroups = {
    "Cgroups", &cgroup_schema,
    .columns =
        "name,reads_s,read_kib_s,writes_s,write_kib_s,pressure_some_pct,limit_pct,cached_kib,"
        "dirty_kib,refault_kib_s,memory_limit_kib,device,limit",
    .list = list};
