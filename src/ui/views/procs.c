/* The Processes view: who moves data or waits for it, and on Enter that process's files. */
#include "model/tables/procs.h"
#include "analysis/shares.h"
#include "model/tables/cgroups.h"
#include "model/tables/files.h"
#include "ui/view.h"
#include "util/text.h"

#define RATES "app_read_kib_s,app_write_kib_s,read_kib_s,write_kib_s,"
#define TRACED "writeback_kib_s,ops_s,op_ms,syncs_s,"
/* One that has ended stays so long, if it moved enough to be asked about. */
#define ENDED_LINGERS_S 15.0

struct procs {
    struct table_pane pane;
    bool shows_undone, shows_count, shows_titles;
    struct cursor file_cursor;
    int32_t opened_pid; /* or 0 */
    char opened_command[64];
};

extern const struct view view_procs;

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

/* The columns that say who a row is. */
static const char *names_of(const struct view_filter *filter)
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
                "%s" RATES "cancelled_kib_s,device,waiting_on,wait_pct,%sread_bytes,write_bytes%s",
                names_of(filter), filter->traced ? TRACED : "",
                filter->grouping == GROUP_BY_NOTHING ? ",parent,cmdline" : "");
    return keys;
}

/* A server names its processes after their jobs, as in "postgres: checkpointer". NULL for others.
 */
static const char *title_of(const struct process_row *row)
{
    const char *job = text_after(text_or(row->cmdline, ""), text_or(row->command, "?"));
    return job != NULL && job[0] == ':' ? row->cmdline : NULL;
}

static const char *cell_text(const struct column *column, const void *any)
{
    const struct process_row *row = any;
    if (text_equal(column->key, "command"))
        return title_of(row);
    if (!text_equal(column->key, "waiting_on") || row->waiting_on != NULL)
        return NULL;
    if (row->owed_kib_s > 0 && process_storage_kib_s(row) == 0)
        return "(writing back)";
    return row->ended ? "(ended)" : NULL;
}

static enum style cell_style(const struct column *column, const void *row)
{
    const bool waits =
        text_equal(column->key, "waiting_on") && !((const struct process_row *)row)->idle;
    return waits ? STYLE_WARM : STYLE_PLAIN;
}

/* Who a row is says more than what it moves through system calls. */
static void set_priorities(struct procs *procs, const struct column_list *columns,
                           const struct view_filter *filter)
{
    const struct column *name = grouping_column(filter->grouping);
    for (size_t i = 0; procs->pane.chosen.count == 0 && i < columns->count; i++) {
        const char *key = columns->at[i]->key;
        const bool is_app = text_has_word("app_read_kib_s app_write_kib_s", ' ', key);
        if (columns->at[i] == name)
            procs->pane.priorities[i] = 0;
        else if (is_app && (procs->shows_titles || filter->traced))
            procs->pane.priorities[i] = 8;
        else if (text_has_word("user cancelled_kib_s", ' ', key) && procs->shows_titles)
            procs->pane.priorities[i] = 7;
        else if (text_equal(key, "waiting_on") && procs->shows_titles && filter->traced)
            procs->pane.priorities[i] = 5;
        else if (text_equal(key, "cmdline") && procs->shows_titles)
            procs->pane.priorities[i] = 9;
    }
}

static void draw_identity(struct area line, const struct process_row *row)
{
    if (row == NULL || (row->cmdline == NULL && row->parent == NULL))
        return;
    struct area parent = cut_right(&line, row->parent != NULL ? line.width * 2 / 5 : 0);
    put_format(&line, STYLE_PLAIN, " %s", text_or(row->cmdline, text_or(row->command, "")));
    parent.x -= line.width; /* it follows at once, and has what the command line has left */
    parent.width += line.width;
    if (row->parent != NULL)
        put_format(&parent, STYLE_PLAIN, "  from %s", process_name_of(row->parent, row->ppid).text);
    put_format(&parent, STYLE_PLAIN, " %s", text_or(row->parent_cmdline, ""));
}

static const struct process_row *fill(struct ui *ui, struct procs *procs)
{
    const struct view_filter filter = ui_filter(ui);
    const struct table *processes = frame_table(&ui->frame, view_table(&view_procs, &filter));
    const bool grouped = filter.grouping != GROUP_BY_NOTHING;
    /* Once a column has been needed it stays, so that the others do not jump. */
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (process->cancelled_kib_s > 0 &&
            selection_takes_process(&ui->devices.selection, &ui->frame, process))
            procs->shows_undone = true;
        procs->shows_titles |= title_of(process) != NULL && !process->idle;
        procs->shows_count |= known(process->count) && !process->idle;
    }
    char keys[256];
    text_format(keys, sizeof keys, "%s%s" RATES "%swait_pct,%s%sdevice,waiting_on%s",
                procs->shows_count && !grouped ? "count," : "", names_of(&filter),
                procs->shows_undone ? "cancelled_kib_s," : "", filter.traced ? TRACED : "",
                ui_is_replay(ui) ? "" : "read_bytes,write_bytes,",
                grouped ? "" : ",parent,cmdline");
    procs->pane.text = cell_text;
    const struct process_row *chosen = table_pane_fill(
        ui, &procs->pane, keys, filter.threads ? "tid" : grouping_column(filter.grouping)->key);
    set_priorities(procs, &ui->scratch.columns, &filter);
    return chosen;
}

static void draw_files(struct ui *ui, struct procs *procs, struct area area)
{
    const struct table *files = frame_table(&ui->frame, &open_file_schema);
    const char *keys = "access,position_bytes,size_bytes,progress_pct,cached_pct,device,path";
    const char *which = "Files";
    if (!files->state.collected && ui_shows_past(ui)) {
        files = frame_table(&ui->frame, &cached_file_schema);
        keys = "size_bytes,cached_bytes,cached_pct,dirty_bytes,device,path";
        which = "Kept among the most cached files: those";
    }
    struct listing *listing = ui_listing(ui, &cached_file_schema, keys);
    ui->opened_pid = procs->opened_pid;
    draw_rule(&area, "%s of %s[%d]; Esc goes back", which, procs->opened_command,
              procs->opened_pid);
    for (size_t i = 0; i < files->count; i++)
        if (((const struct file_row *)table_row(files, i))->pid == procs->opened_pid)
            listing_add(listing, table_row(files, i), 0);
    if (files->schema == &open_file_schema && files->state.partial)
        draw_line(&area, STYLE_PLAIN,
                  "Unknown: it has ended, or only its owner and root may see them.");
    else if (files->state.collected)
        grid_draw(area, &(struct grid){.listing = listing,
                                       .cursor = &procs->file_cursor,
                                       .hides_choice = true});
}

static bool shows(const struct procs *procs, const char *key)
{
    for (size_t i = 0; i < procs->pane.shown.count; i++)
        if (text_equal(procs->pane.shown.at[i]->key, key))
            return true;
    return false;
}

static const char *legend(const struct ui *ui, const struct procs *procs,
                          const struct table_state *state)
{
    if (!state->collected && ui_shows_past(ui))
        return "No processes were kept of this moment; --record keeps them always.";
    if (state->partial)
        return "A dash is unknown: run as root to see other users' processes.";
    if (state->remark != NULL)
        return state->remark;
    static char text[200];
    text_copy(text, sizeof text, "In kB/s. disk w: written or made dirty.");
    if (shows(procs, "writeback_kib_s"))
        text_append(text, sizeof text, " wrback: dirty data sent to the disk.");
    if (shows(procs, "cancelled_kib_s"))
        text_append(text, sizeof text, " undone: deleted unwritten.");
    if (shows(procs, "app_read_kib_s"))
        text_append(text, sizeof text, " app: through system calls.");
    if (shows(procs, "read_bytes") && state->totals_since.ns > 0)
        text_append(text, sizeof text, " all: bytes since %s.",
                    timestamp_clock(state->totals_since).text);

    return text;
}

static void draw_remark(const struct ui *ui, const struct procs *procs, struct area line)
{
    const struct view_filter filter = ui_filter(ui);
    const struct table_state *state =
        &frame_table(&ui->frame, view_table(&view_procs, &filter))->state;
    const double files_stale_s = frame_table(&ui->frame, &cached_file_schema)->state.stale_s;
    const double stale_s = state->stale_s > 0 ? state->stale_s : files_stale_s;
    if (state->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", state->trouble);
    else if (stale_s > 0)
        draw_line(&line, STYLE_ALARM, "%s are stale: the scan has been stuck for %s.",
                  state->stale_s > 0 ? "These figures" : "Their files",
                  say_seconds(rounded(stale_s)).text);
    else
        draw_line(&line, STYLE_PLAIN, "%s", legend(ui, procs, state));
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    struct procs *procs = state;
    status_draw_cache_line(ui, &area);
    if (ui->opened_cgroup[0] != '\0')
        draw_rule(&area, "Active in %s; Esc goes back", ui->opened_cgroup);
    const struct area remark = cut_bottom(&area, area.height > 3);
    draw_identity(cut_bottom(&area, area.height > 6), fill(ui, procs));
    const struct area files = cut_bottom(&area, procs->opened_pid != 0 ? area.height * 2 / 3 : 0);
    const uint64_t needs = table_pane_draw(ui, &procs->pane, area, cell_style);
    draw_remark(ui, procs, remark);
    /* The totals must not miss what happens behind another view, nor whom to add it to. */
    ui->lasting_needs |= table_need(&process_schema) | NEED_TOTALS | NEED_CGROUPS |
                         NEED_PROCESS_DEVICES | NEED_COMMAND_LINES | NEED_PARENTS | NEED_WAITS;
    if (procs->opened_pid == 0)
        return needs;
    draw_files(ui, procs, files);
    return needs | table_need(&open_file_schema);
}

static bool change_rows(struct ui *ui, struct procs *procs, enum action action)
{
    if (action != ACTION_GROUP && action != ACTION_THREADS)
        return false;
    ui->grouping = action == ACTION_GROUP ? (ui->grouping + 1) % GROUPINGS : GROUP_BY_NOTHING;
    ui->threads = action == ACTION_THREADS && !ui->threads;
    procs->pane.has_moved = false;
    procs->pane.cursor.index = 0;
    procs->opened_pid = 0;
    return true;
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)request;
    struct procs *procs = state;
    if (change_rows(ui, procs, input.action))
        return true;
    const struct process_row *chosen = fill(ui, procs);
    if (input.action == ACTION_ENTER && procs->opened_pid == 0 && chosen != NULL) {
        procs->opened_pid = (int32_t)min_known(or_zero(chosen->pid), INT32_MAX);
        text_copy(procs->opened_command, sizeof procs->opened_command,
                  text_or(chosen->command, ""));
        procs->pane.has_moved = true;
        return true;
    }
    if (input.action == ACTION_BACK && procs->opened_pid == 0 && ui->opened_cgroup[0] != '\0')
        ui->view = view_named("cgroups");
    if (input.action == ACTION_ENTER || input.action == ACTION_BACK) {
        procs->opened_pid = 0;
        return true;
    }
    if (procs->opened_pid == 0)
        return table_pane_take(ui, &procs->pane, input);
    return cursor_scroll(&procs->file_cursor, input) || device_list_take(ui, input);
}

const struct view view_procs = {"Processes",
                                &process_schema,
                                NEED_PROCESS_DEVICES | NEED_WAITS | NEED_TOTALS,
                                .choose_columns = choose_columns,
                                .table_of_threads = &thread_schema,
                                .list = list,
                                .state_size = sizeof(struct procs),
                                .draw = draw,
                                .take = take};
