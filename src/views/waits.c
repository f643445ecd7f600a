/* Where each process's time went. */
#include "model/tables/waits.h"
#include "model/tables/procs.h"
#include "util/text.h"
#include "views/view.h"

static bool is_same_process(const struct wait_row *a, const struct wait_row *b)
{
    return or_zero(a->pid) == or_zero(b->pid) &&
           text_equal(text_or(a->command, ""), text_or(b->command, ""));
}

/* A wait that was only sampled may lack its device. Those that its process uses then stand in. */
static bool is_selected(const struct selection *selection, const struct frame *frame,
                        const struct wait_row *wait)
{
    if (selection_covers_user(selection, frame, wait->command, wait->device))
        return true;
    const struct table *processes = frame_table(frame, &process_schema);
    for (size_t i = 0; wait->device == NULL && i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (process->pid == wait->pid && selection_takes_process(selection, frame, process))
            return true;
    }
    return false;
}

static bool is_wanted(const struct view_filter *filter, const struct frame *frame,
                      const struct wait_row *wait)
{
    const bool is_for_storage = wait_is_storage(wait->kind) || wait->blocked;
    const bool needs_storage =
        filter->selection->active_only || selection_narrows(filter->selection);
    if (wait->own && !filter->idle_too)
        return false;
    return !needs_storage || (is_for_storage && is_selected(filter->selection, frame, wait));
}

/* A process comes with all its rows or with none, so that its time adds up. */
static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *waits = frame_table(frame, &wait_schema);
    const struct wait_row *rows = waits->rows;
    for (size_t first = 0, end = 0; first < waits->count; first = end) {
        bool wanted = false;
        for (; end < waits->count && is_same_process(&rows[first], &rows[end]); end++)
            wanted = wanted || is_wanted(filter, frame, &rows[end]);
        if (wanted)
            listing_add_array(listing, &rows[first], end - first, sizeof *rows);
    }
    listing_sort(listing, filter->arrangement.ordering);
    return true;
}

const struct view view_waits = {
    "Waits", &wait_schema,
    .columns = "pid,command,class,threads,waits_s,exact,device,waits_for,file", .list = list};
