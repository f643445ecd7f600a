#include "views/procs.h"

#include "model/shares.h"
#include "model/tables/cgroups.h"
#include "util/text.h"

/* One that has ended stays so long, if it moved enough to be asked about. */
#define ENDED_LINGERS_S 15.0

static bool is_total(const struct column *column)
{
    return column != NULL && (column->needs & NEED_TOTALS) != 0;
}

static bool asks_for_totals(const struct view_filter *filter)
{
    bool asks = is_total(filter->arrangement.ordering.column);
    for (size_t i = 0; filter->chosen != NULL && i < filter->chosen->count; i++)
        asks |= is_total(filter->chosen->at[i]);
    return asks;
}

static bool is_shown(const struct view_filter *filter, const struct process_row *row)
{
    const double total_bytes = row->read_bytes + row->write_bytes;

    if (!row->idle || filter->selection->active_only)
        return !row->idle;
    if (filter->idle_too || (total_bytes > 0 && asks_for_totals(filter)))
        return true;
    if (row->ended && total_bytes >= (double)MIB)
        return row->idle_s < ENDED_LINGERS_S;
    return filter->on_screen && row->idle_s < PROCESS_LINGERS_S;
}

/* A recording has such a row in each sample, to show that it has the sample. */
static bool is_empty_rest(const struct process_row *row)
{
    const double kib_s =
        process_storage_kib_s(row) + or_zero(row->app_read_kib_s + row->app_write_kib_s);
    return kib_s == 0 && !known(row->read_bytes) &&
           text_equal(text_or(row->command, ""), REST_NAME);
}

/* A group has the totals of its idle members too. */
static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    static struct frame groups;
    const struct table *processes =
        frame_table(frame, filter->threads ? &thread_schema : &process_schema);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        const bool is_noise = process->own || is_empty_rest(process);
        if (filter->cgroup != NULL &&
            !cgroup_contains(filter->cgroup, text_or(process->cgroup, "")))
            continue;
        if ((!is_noise || filter->idle_too) &&
            selection_covers_user(filter->selection, frame, process->command, process->device))
            listing_add(listing, process, 0);
    }
    if (filter->grouping != GROUP_BY_NOTHING)
        process_groups_make(listing, filter->grouping, &groups);
    const size_t count = listing->count;
    listing->count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_shown(filter, listing->entries[i].row))
            listing_add(listing, listing->entries[i].row, 0);
    listing_sort(listing, filter->arrangement.ordering);
    return true;
}

const char *process_name_columns(const struct view_filter *filter)
{
    static const char *const names[GROUPINGS] = {"pid,user,command,", "count,user,command,",
                                                 "count,user,", "count,cgroup,"};
    return filter->threads ? "tid,pid,user,command," : names[filter->grouping];
}

/* Those of the first release keep their places. */
static const char *choose_columns(const struct view_filter *filter)
{
    static char keys[256];
    text_format(keys, sizeof keys,
                "%s" PROCESS_RATES
                "cancelled_kib_s,device,waiting_on,wait_pct,%sread_bytes,write_bytes%s",
                process_name_columns(filter), filter->traced ? TRACED_PROCESS_RATES : "",
                filter->grouping == GROUP_BY_NOTHING ? ",parent,cmdline" : "");
    return keys;
}

const struct view view_procs = {"Processes",
                                &process_schema,
                                NEED_PROCESS_DEVICES | NEED_WAITS | NEED_TOTALS,
                                .choose_columns = choose_columns,
                                .table_of_threads = &thread_schema,
                                .list = list};
