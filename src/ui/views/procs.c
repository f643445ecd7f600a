/* The Processes view: who moves data or waits for it, and on Enter that process's files. */
#include "model/tables/procs.h"
#include "model/tables/files.h"
#include "ui/view.h"
#include "util/text.h"

#define FIGURES "pid,user,command,app_read_kib_s,app_write_kib_s,read_kib_s,write_kib_s,"

struct procs {
    struct table_pane pane;
    bool shows_undone, shows_count;
    struct cursor file_cursor;
    int32_t opened_pid; /* or 0 */
    char opened_command[64];
};

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *processes = frame_table(frame, &process_schema);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if ((!process->idle || filter->idle_too) &&
            selection_takes_process(filter->selection, frame, process))
            listing_add(listing, process, 0);
    }
    listing_sort(listing, filter->arrangement.ordering);
    return true;
}

static enum style cell_style(const struct column *column, const void *row)
{
    const bool waits =
        text_equal(column->key, "waiting_on") && !((const struct process_row *)row)->idle;
    return waits ? STYLE_WARM : STYLE_PLAIN;
}

static const struct process_row *fill(struct ui *ui, struct procs *procs)
{
    const struct table *processes = frame_table(&ui->frame, &process_schema);
    /* Once a column has been needed it stays, so that the others do not jump. */
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (process->cancelled_kib_s > 0 &&
            selection_takes_process(&ui->devices.selection, &ui->frame, process))
            procs->shows_undone = true;
        procs->shows_count |= known(process->count);
    }
    char keys[256];
    text_format(keys, sizeof keys, "%s" FIGURES "%sdevice,waiting_on,parent,cmdline",
                procs->shows_count ? "count," : "", procs->shows_undone ? "cancelled_kib_s," : "");
    return table_pane_fill(ui, &procs->pane, keys, "pid");
}

static void draw_files(struct ui *ui, struct procs *procs, struct area area)
{
    const struct table *files = frame_table(&ui->frame, &open_file_schema);
    const char *keys = "access,position_bytes,size_bytes,progress_pct,cached_pct,device,path";
    const char *which = "Files";
    if (!files->state.collected && ui_shows_past(ui)) {
        files = frame_table(&ui->frame, &file_schema);
        keys = "size_bytes,cached_bytes,cached_pct,dirty_bytes,device,path";
        which = "Kept among the most cached files: those";
    }
    struct listing *listing = ui_listing(ui, &file_schema, keys);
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

static const char *legend(const struct ui *ui, const struct procs *procs,
                          const struct table_state *state)
{
    if (!state->collected && ui_shows_past(ui))
        return "No processes were kept of this moment; --record keeps them always.";
    if (state->partial)
        return "A dash is unknown: run as root to see other users' processes.";
    if (procs->shows_undone)
        return "In kB/s. app: by system calls. disk: for storage. undone: deleted unwritten.";
    return text_or(state->remark, "In kB/s. app: through system calls. disk: to or from storage.");
}

static void draw_remark(const struct ui *ui, const struct procs *procs, struct area line)
{
    const struct table_state *state = &frame_table(&ui->frame, &process_schema)->state;
    const double files_stale_s = frame_table(&ui->frame, &file_schema)->state.stale_s;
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

static uint32_t draw(struct ui *ui, void *state, struct area area)
{
    struct procs *procs = state;
    status_draw_cache_line(ui, &area);
    draw_remark(ui, procs, cut_bottom(&area, area.height > 3));
    fill(ui, procs);
    if (procs->opened_pid == 0)
        return table_pane_draw(ui, &procs->pane, area, cell_style);
    const struct area files = cut_bottom(&area, area.height * 2 / 3);
    const uint32_t needs = table_pane_draw(ui, &procs->pane, area, cell_style);
    draw_files(ui, procs, files);
    return needs | table_need(&open_file_schema);
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)request;
    struct procs *procs = state;
    const struct process_row *chosen = fill(ui, procs);
    if (input.action == ACTION_ENTER && procs->opened_pid == 0 && chosen != NULL) {
        procs->opened_pid = (int32_t)min_known(or_zero(chosen->pid), INT32_MAX);
        text_copy(procs->opened_command, sizeof procs->opened_command,
                  text_or(chosen->command, ""));
        procs->pane.has_moved = true;
        return true;
    }
    if (input.action == ACTION_ENTER || input.action == ACTION_BACK) {
        procs->opened_pid = 0;
        return true;
    }
    if (procs->opened_pid == 0)
        return table_pane_take(ui, &procs->pane, input);
    return cursor_scroll(&procs->file_cursor, input) || device_list_take(ui, input);
}

const struct view view_procs = {"Processes",          &process_schema,
                                NEED_PROCESS_DEVICES, FIGURES "cancelled_kib_s,device,waiting_on",
                                .list = list,         .state_size = sizeof(struct procs),
                                .draw = draw,         .take = take};
