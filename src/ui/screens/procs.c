/* The Processes view: who moves data or waits for it, and on Enter that process's files. */
#include "model/tables/procs.h"
#include "model/shares.h"
#include "model/tables/active_files.h"
#include "model/tables/files.h"
#include "ui/panes/cache_line.h"
#include "ui/panes/lead_panes.h"
#include "ui/screens/desk.h"
#include "util/text.h"
#include "views/procs.h"

struct procs {
    bool shows_undone, shows_count, shows_titles;
    struct cursor file_cursor;
};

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
static void set_priorities(struct desk *desk, const struct procs *procs,
                           const struct view_filter *filter)
{
    const struct column_list *columns = &desk_table(desk)->listing.columns;
    uint8_t *priorities = desk_table(desk)->priorities;
    const struct column *name = grouping_column(filter->grouping);
    for (size_t i = 0; desk_table_choices(desk)->columns.count == 0 && i < columns->count; i++) {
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

static const struct process_row *fill(struct desk *desk, struct procs *procs)
{
    const struct view_filter filter = desk_filter(desk);
    const struct table *processes =
        frame_table(&desk->shown.frame, view_table(&view_procs, &filter));
    const bool grouped = filter.grouping != GROUP_BY_NOTHING;
    /* Once a column has been needed it stays, so that the others do not jump. */
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (process->cancelled_kib_s > 0 &&
            selection_takes_process(&desk->shown.choices->selection, &desk->shown.frame, process))
            procs->shows_undone = true;
        procs->shows_titles |= title_of(process) != NULL && !process->idle;
        procs->shows_count |= known(process->count) && !process->idle;
    }
    char keys[256];
    text_format(keys, sizeof keys, "%s%s" PROCESS_RATES "%swait_pct,%s%sdevice,waiting_on%s",
                procs->shows_count && !grouped ? "count," : "", process_name_columns(&filter),
                procs->shows_undone ? "cancelled_kib_s," : "",
                filter.traced ? TRACED_PROCESS_RATES : "",
                shown_is_replay(&desk->shown) ? "" : "read_bytes,write_bytes,",
                grouped ? "" : ",parent,cmdline");
    desk_table(desk)->text = cell_text;
    const struct process_row *chosen =
        desk_fill_table(desk, &desk->shown.frame, keys,
                        filter.threads ? "tid" : grouping_column(filter.grouping)->key);
    set_priorities(desk, procs, &filter);
    return chosen;
}

static void draw_files(struct desk *desk, struct procs *procs, struct area area)
{
    const struct table *files = frame_table(&desk->shown.frame, &open_file_schema);
    const char *keys = "access,position_bytes,size_bytes,progress_pct,cached_pct,device,path";
    const char *which = "Files";
    if (!files->state.collected && shown_is_past(&desk->shown)) {
        files = frame_table(&desk->shown.frame, &cached_file_schema);
        keys = "size_bytes,cached_bytes,cached_pct,dirty_bytes,device,path";
        which = "Only the most cached files were kept of this moment; those";
    }
    struct listing *listing = desk_listing(desk, &cached_file_schema, keys);
    const struct subject_name *opened = &desk->places.now.opened;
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

static bool shows(const struct desk *desk, const char *key)
{
    const struct column_list *shown = &desk->tables[desk->places.now.view].memory.shown;
    for (size_t i = 0; i < shown->count; i++)
        if (text_equal(shown->at[i]->key, key))
            return true;
    return false;
}

static const char *legend(const struct desk *desk, const struct table_state *state)
{
    if (!state->collected && shown_is_past(&desk->shown))
        return "No processes were kept of this moment; --record keeps them always.";
    if (state->partial)
        return "A dash is unknown: run as root to see other users' processes.";
    if (state->remark != NULL)
        return state->remark;
    static char text[200];
    text_format(text, sizeof text, "In %s. disk w: written or made dirty.",
                shown_speed_unit(&desk->shown));
    if (shows(desk, "writeback_kib_s"))
        text_append(text, sizeof text, " wrback: dirty data sent to the disk.");
    if (shows(desk, "cancelled_kib_s"))
        text_append(text, sizeof text, " undone: deleted unwritten.");
    if (shows(desk, "app_read_kib_s"))
        text_append(text, sizeof text, " app: through system calls.");
    if (shows(desk, "read_bytes") && state->totals_since.ns > 0)
        text_append(text, sizeof text, " all: bytes since %s.",
                    timestamp_clock(state->totals_since).text);

    return text;
}

static void draw_remark(const struct desk *desk, struct area line)
{
    const struct view_filter filter = desk_filter(desk);
    const struct table_state *state =
        &frame_table(&desk->shown.frame, view_table(&view_procs, &filter))->state;
    const double files_stale_s =
        frame_table(&desk->shown.frame, &cached_file_schema)->state.stale_s;
    const double stale_s = state->stale_s > 0 ? state->stale_s : files_stale_s;
    if (state->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", state->trouble);
    else if (stale_s > 0)
        draw_line(&line, STYLE_ALARM, "%s are stale: the scan has been stuck for %s.",
                  state->stale_s > 0 ? "These figures" : "Their files", say_seconds(stale_s).text);
    else
        draw_line(&line, STYLE_DIM, "%s", legend(desk, state));
}

static bool is_opened(const struct subject_name *opened, const void *row)
{
    return ((const struct process_row *)row)->pid == opened->pid;
}

static uint64_t draw_opened(struct desk *desk, struct procs *procs, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},
                                        {ACTION_BACK, "back"},
                                        {ACTION_TRACE, "trace"},
                                        {ACTION_WHY, "why"},
                                        {0}};
    desk->footer.hints = hints;
    fill(desk, procs);
    const uint64_t needs = desk_draw_opened(desk, &area, is_opened);
    draw_identity(cut_top(&area, 1), desk_table(desk)->listing.count > 0
                                         ? desk_table(desk)->listing.entries[0].row
                                         : NULL);
    lead_list_draw(&desk->places.now, &desk->shown, cut_top(&area, CLAMP(area.height / 3, 4, 12)),
                   "what it uses");
    draw_files(desk, procs, area);
    return needs | table_need(&open_file_schema) | table_need(&active_file_schema);
}

static uint64_t draw_table(struct desk *desk, struct procs *procs, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},      {ACTION_GROUP, "group"},
                                        {ACTION_THREADS, "threads"}, {ACTION_FILTER, "filter"},
                                        {ACTION_SORT_NEXT, "sort"},  {ACTION_TRACE, "trace"},
                                        {ACTION_COLUMNS, "columns"}, {ACTION_UNITS, "units"},
                                        {ACTION_WHY, "why"},         {0}};
    desk->footer.hints = hints;
    if (desk->places.now.opened.kind == SUBJECT_CGROUP)
        draw_rule(&area, "Active in %s; Esc goes back", desk->places.now.opened.name);
    draw_identity(cut_bottom(&area, area.height > 6), fill(desk, procs));
    return desk_draw_table(desk, area, cell_style);
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    cache_line_draw(&desk->shown, &area);
    desk_draw_strip(desk, &area, NULL);
    const struct area remark = cut_bottom(&area, area.height > 3);
    const uint64_t needs = desk->places.now.opened.kind == SUBJECT_PROCESS
                               ? draw_opened(desk, state, area)
                               : draw_table(desk, state, area);
    draw_remark(desk, remark);
    /* The totals must not miss what happens behind another view, nor whom to add it to. */
    desk->lasting_needs |= table_need(&process_schema) | NEED_TOTALS | NEED_CGROUPS |
                           NEED_PROCESS_DEVICES | NEED_COMMAND_LINES | NEED_PARENTS |
                           NEED_ROUGH_WAITS;
    return needs;
}

static bool change_rows(struct desk *desk, enum action action)
{
    struct ui_choices *choices = desk->shown.choices;
    if (action != ACTION_GROUP && action != ACTION_THREADS)
        return false;
    choices->grouping =
        action == ACTION_GROUP ? (choices->grouping + 1) % GROUPINGS : GROUP_BY_NOTHING;
    choices->threads = action == ACTION_THREADS && !choices->threads;
    desk_table(desk)->has_moved = false;
    desk_table(desk)->cursor.index = 0;
    if (desk->places.now.opened.kind == SUBJECT_PROCESS)
        places_show_view(&desk->places, desk->places.now.view);
    return true;
}

/* The open files scroll on from the last lead. */
static bool take_in_opened(struct desk *desk, struct procs *procs, struct input_event input)
{
    if (procs->file_cursor.top > 0 && cursor_scroll(&procs->file_cursor, input))
        return true;
    return lead_list_take(&desk->places, &desk->shown, input) ||
           cursor_scroll(&procs->file_cursor, input) || desk_take_selection(desk, input);
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    struct procs *procs = state;
    if (change_rows(desk, input.action))
        return true;
    if (desk->places.now.opened.kind == SUBJECT_PROCESS)
        return take_in_opened(desk, procs, input);
    const struct process_row *chosen = fill(desk, procs);
    if (input.action != ACTION_ENTER || chosen == NULL)
        return desk_take_table(desk, input);
    desk_table(desk)->has_moved = true;
    procs->file_cursor.top = 0;
    if (desk_filter(desk).grouping == GROUP_BY_CGROUP && chosen->cgroup != NULL)
        places_open(&desk->places, SUBJECT_CGROUP, chosen->cgroup, UNKNOWN);
    else if (known(chosen->pid))
        places_open(&desk->places, SUBJECT_PROCESS, text_or(chosen->command, ""), chosen->pid);
    else
        prompt_say(&desk->prompt, "This row adds up several processes; G lists them one by one.");
    return true;
}

const struct view_screen screen_procs = {sizeof(struct procs), draw, .take = take};
