/* The Processes view: who moves data or waits for it, and on Enter that process's files. */
#include "model/tables/procs.h"
#include "model/shares.h"
#include "model/tables/active_files.h"
#include "model/tables/cgroups.h"
#include "model/tables/files.h"
#include "ui/view.h"
#include "util/text.h"

#define RATES "app_read_kib_s,app_write_kib_s,read_kib_s,write_kib_s,"
#define TRACED "writeback_kib_s,ops_s,op_ms,syncs_s,"
/* One that has ended stays so long, if it moved enough to be asked about. */
#define ENDED_LINGERS_S 15.0

struct procs {
    bool shows_undone, shows_count, shows_titles;
    struct cursor file_cursor;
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
static void set_priorities(struct ui *ui, const struct procs *procs,
                           const struct view_filter *filter)
{
    const struct column_list *columns = &ui->scratch.columns;
    uint8_t *priorities = ui_pane(ui)->priorities;
    const struct column *name = grouping_column(filter->grouping);
    for (size_t i = 0; ui_table_choices(ui)->columns.count == 0 && i < columns->count; i++) {
        const char *key = columns->at[i]->key;
        const bool is_app = text_has_word("app_read_kib_s app_write_kib_s", ' ', key);
        if (columns->at[i] == name)
            priorities[i] = 0;
        else if (is_app && (procs->shows_titles || filter->traced))
            priorities[i] = 8;
        else if (text_has_word("user cancelled_kib_s", ' ', key) && procs->shows_titles)
            priorities[i] = 7;
        else if (text_equal(key, "waiting_on") && procs->shows_titles && filter->traced)
            priorities[i] = 5;
        else if (text_equal(key, "cmdline") && procs->shows_titles)
            priorities[i] = 9;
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
            selection_takes_process(&ui->choices->selection, &ui->frame, process))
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
    ui_pane(ui)->text = cell_text;
    const struct process_row *chosen =
        table_pane_fill(ui, keys, filter.threads ? "tid" : grouping_column(filter.grouping)->key);
    set_priorities(ui, procs, &filter);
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
        which = "Only the most cached files were kept of this moment; those";
    }
    struct listing *listing = ui_listing(ui, &cached_file_schema, keys);
    const struct subject_name *opened = &ui->place.opened;
    draw_rule(&area, "%s of %s[%d]", which, opened->name, opened->pid);
    for (size_t i = 0; i < files->count; i++)
        if (((const struct file_row *)table_row(files, i))->pid == opened->pid)
            listing_add(listing, table_row(files, i), 0);
    if (files->schema == &open_file_schema && files->state.partial)
        draw_line(&area, STYLE_PLAIN,
                  "Unknown: it has ended, or only its owner and root may see them.");
    else if (files->state.collected)
        grid_draw(area, &(struct grid){.listing = listing,
                                       .cursor = &procs->file_cursor,
                                       .hides_choice = true});
}

static bool shows(const struct ui *ui, const char *key)
{
    const struct column_list *shown = &ui->panes[ui->place.view].memory.shown;
    for (size_t i = 0; i < shown->count; i++)
        if (text_equal(shown->at[i]->key, key))
            return true;
    return false;
}

static const char *legend(const struct ui *ui, const struct table_state *state)
{
    if (!state->collected && ui_shows_past(ui))
        return "No processes were kept of this moment; --record keeps them always.";
    if (state->partial)
        return "A dash is unknown: run as root to see other users' processes.";
    if (state->remark != NULL)
        return state->remark;
    static char text[200];
    text_format(text, sizeof text, "In %s. disk w: written or made dirty.", ui_speed_unit(ui));
    if (shows(ui, "writeback_kib_s"))
        text_append(text, sizeof text, " wrback: dirty data sent to the disk.");
    if (shows(ui, "cancelled_kib_s"))
        text_append(text, sizeof text, " undone: deleted unwritten.");
    if (shows(ui, "app_read_kib_s"))
        text_append(text, sizeof text, " app: through system calls.");
    if (shows(ui, "read_bytes") && state->totals_since.ns > 0)
        text_append(text, sizeof text, " all: bytes since %s.",
                    timestamp_clock(state->totals_since).text);

    return text;
}

static void draw_remark(const struct ui *ui, struct area line)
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
        draw_line(&line, STYLE_DIM, "%s", legend(ui, state));
}

static bool is_opened(const struct ui *ui, const void *row)
{
    return ((const struct process_row *)row)->pid == ui->place.opened.pid;
}

static uint64_t draw_opened(struct ui *ui, struct procs *procs, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},
                                        {ACTION_BACK, "back"},
                                        {ACTION_TRACE, "trace"},
                                        {ACTION_WHY, "why"},
                                        {0}};
    ui->hints = hints;
    fill(ui, procs);
    const uint64_t needs = table_pane_draw_some(ui, &area, is_opened);
    draw_identity(cut_top(&area, 1), ui->scratch.count > 0 ? ui->scratch.entries[0].row : NULL);
    lead_list_draw(ui, cut_top(&area, CLAMP(area.height / 3, 4, 12)), "what it uses");
    draw_files(ui, procs, area);
    return needs | table_need(&open_file_schema) | table_need(&active_file_schema);
}

static uint64_t draw_table(struct ui *ui, struct procs *procs, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},      {ACTION_GROUP, "group"},
                                        {ACTION_THREADS, "threads"}, {ACTION_FILTER, "filter"},
                                        {ACTION_SORT_NEXT, "sort"},  {ACTION_TRACE, "trace"},
                                        {ACTION_COLUMNS, "columns"}, {ACTION_UNITS, "units"},
                                        {ACTION_WHY, "why"},         {0}};
    ui->hints = hints;
    if (ui->place.opened.kind == SUBJECT_CGROUP)
        draw_rule(&area, "Active in %s; Esc goes back", ui->place.opened.name);
    draw_identity(cut_bottom(&area, area.height > 6), fill(ui, procs));
    return table_pane_draw(ui, area, cell_style);
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    status_draw_cache_line(ui, &area);
    device_list_draw_strip(ui, &area, NULL);
    const struct area remark = cut_bottom(&area, area.height > 3);
    const uint64_t needs = ui->place.opened.kind == SUBJECT_PROCESS ? draw_opened(ui, state, area)
                                                                    : draw_table(ui, state, area);
    draw_remark(ui, remark);
    /* The totals must not miss what happens behind another view, nor whom to add it to. */
    ui->lasting_needs |= table_need(&process_schema) | NEED_TOTALS | NEED_CGROUPS |
                         NEED_PROCESS_DEVICES | NEED_COMMAND_LINES | NEED_PARENTS |
                         NEED_ROUGH_WAITS;
    return needs;
}

static bool change_rows(struct ui *ui, enum action action)
{
    struct ui_choices *choices = ui->choices;
    if (action != ACTION_GROUP && action != ACTION_THREADS)
        return false;
    choices->grouping =
        action == ACTION_GROUP ? (choices->grouping + 1) % GROUPINGS : GROUP_BY_NOTHING;
    choices->threads = action == ACTION_THREADS && !choices->threads;
    ui_pane(ui)->has_moved = false;
    ui_pane(ui)->cursor.index = 0;
    if (ui->place.opened.kind == SUBJECT_PROCESS)
        places_show_view(ui, ui->place.view);
    return true;
}

/* The open files scroll on from the last lead. */
static bool take_in_opened(struct ui *ui, struct procs *procs, struct input_event input)
{
    if (procs->file_cursor.top > 0 && cursor_scroll(&procs->file_cursor, input))
        return true;
    return lead_list_take(ui, input) || cursor_scroll(&procs->file_cursor, input) ||
           device_list_take(ui, input);
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)request;
    struct procs *procs = state;
    if (change_rows(ui, input.action))
        return true;
    if (ui->place.opened.kind == SUBJECT_PROCESS)
        return take_in_opened(ui, procs, input);
    const struct process_row *chosen = fill(ui, procs);
    if (input.action != ACTION_ENTER || chosen == NULL)
        return table_pane_take(ui, input);
    ui_pane(ui)->has_moved = true;
    procs->file_cursor.top = 0;
    if (ui_filter(ui).grouping == GROUP_BY_CGROUP && chosen->cgroup != NULL)
        places_open(ui, SUBJECT_CGROUP, chosen->cgroup, UNKNOWN);
    else if (known(chosen->pid))
        places_open(ui, SUBJECT_PROCESS, text_or(chosen->command, ""), chosen->pid);
    else
        ui_say(ui, "This row adds up several processes; G lists them one by one.");
    return true;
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
