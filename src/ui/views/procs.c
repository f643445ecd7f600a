/* The Processes view: who moves data or waits for it, and on Enter that process's files. */
#include "ui/view.h"
#include "util/text.h"

struct procs {
    bool started, shows_undone;
    struct column_list chosen, shown;
    struct ordering ordering;
    struct cursor cursor, file_cursor;
    struct process_row opened; /* its pid is 0 if none is */
    bool has_moved;            /* until then, the busiest process is the chosen one */
};

static enum style cell_style(const struct column *column, const void *row)
{
    return text_equal(column->key, "waiting_on") && ((const struct process_row *)row)->active
               ? STYLE_WARM
               : STYLE_PLAIN;
}

static const struct process_row *fill(struct ui *ui, struct procs *procs)
{
    if (!procs->started && text_equal(ui->settings->view, "procs")) {
        procs->chosen = *ui->settings->columns;
        procs->ordering = ui->settings->arrangement.ordering;
    }
    procs->started = true;
    /* Once the column has been needed it stays, so that the others do not jump. */
    for (size_t i = 0; i < ui->scan->count; i++) {
        const struct process_row *process = &ui->scan->processes[i];
        procs->shows_undone |= process->cancelled_kib_s > 0 &&
                               selection_takes_process(&ui->devices.selection, &ui->frame, process);
    }
    struct listing *listing =
        ui_listing(ui, &process_schema,
                   "pid,user,command,app_read_kib_s,app_write_kib_s,read_kib_s,write_kib_s");
    columns_pick(&listing->columns, &process_schema,
                 procs->shows_undone ? "cancelled_kib_s,device,waiting_on" : "device,waiting_on");
    if (procs->chosen.count > 0)
        listing->columns = procs->chosen;
    for (size_t i = 0; i < ui->scan->count; i++)
        if (selection_takes_process(&ui->devices.selection, &ui->frame, &ui->scan->processes[i]))
            listing_add(listing, &ui->scan->processes[i], 0);
    listing_sort(listing, procs->ordering);
    if (!procs->has_moved)
        procs->cursor.key[0] = '\0';
    return cursor_follow(&procs->cursor, listing, schema_find(&process_schema, "pid"));
}

static void draw_files(struct ui *ui, struct procs *procs, struct area area)
{
    const struct scan *scan = ui->scan;
    struct listing *listing = ui_listing(
        ui, &file_schema, "access,position_bytes,size_bytes,progress_pct,cached_pct,device,path");
    ui->opened_pid = (int32_t)procs->opened.pid;
    draw_rule(&area, "Files of %s[%d]; Esc goes back", procs->opened.command, ui->opened_pid);
    if (scan->opened_pid != ui->opened_pid)
        return;
    listing_add_array(listing, scan->opened.files, scan->opened.count, sizeof *scan->opened.files);
    if (scan->opened_hidden)
        draw_line(&area, STYLE_PLAIN,
                  "Unknown: it has ended, or only its owner and root may see them.");
    else
        grid_draw(area, &(struct grid){.listing = listing,
                                       .cursor = &procs->file_cursor,
                                       .hides_choice = true});
}

static void draw_logged(const struct ui *ui, struct area area)
{
    bool any = false;
    for (size_t i = ui->frame.count; i-- > 0;)
        if (ui->frame.rows[i].top != NULL &&
            selection_covers(&ui->devices.selection, &ui->frame.rows[i])) {
            draw_rule(&area, "Busiest on %s, in kB/s", ui->frame.rows[i].device);
            top_draw(&area, &ui->frame.rows[i]);
            any = true;
        }
    if (!any)
        draw_paragraph(
            &area, STYLE_PLAIN,
            "This sample names no process. The full table is live only; --top logs the busiest.");
}

static void draw_remark(const struct procs *procs, const struct scan *scan, struct area *area)
{
    struct area line = cut_bottom(area, area->height > 3);
    if (scan->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", scan->trouble);
    else if (scan->stale_s > 0)
        draw_line(&line, STYLE_ALARM, "These figures are stale: the scan has been stuck for %s.",
                  say_seconds(rounded(scan->stale_s)).text);
    else if (scan->some_hidden)
        draw_line(&line, STYLE_PLAIN,
                  "A dash is unknown: run as root to see other users' processes.");
    else if (!procs->shows_undone)
        draw_line(&line, STYLE_PLAIN,
                  "In kB/s. app: through system calls. disk: to or from storage.");
    else
        draw_line(&line, STYLE_PLAIN,
                  "In kB/s. app: by system calls. disk: for storage. undone: deleted unwritten.");
}

static uint32_t draw(struct ui *ui, void *state, struct area area)
{
    struct procs *procs = state;
    status_draw_cache_line(ui, &area);
    if (ui->scan == NULL) {
        draw_logged(ui, area);
        return NEED_PROCESSES;
    }
    draw_remark(procs, ui->scan, &area);
    fill(ui, procs);
    const struct area files = cut_bottom(&area, procs->opened.pid > 0 ? area.height * 2 / 3 : 0);
    grid_draw(area, &(struct grid){.listing = &ui->scratch,
                                   .cursor = &procs->cursor,
                                   .ordering = procs->ordering,
                                   .style = cell_style,
                                   .shown = &procs->shown});
    if (procs->opened.pid > 0)
        draw_files(ui, procs, files);
    return NEED_PROCESSES;
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)request;
    struct procs *procs = state;
    const struct process_row *chosen = ui->scan != NULL ? fill(ui, procs) : NULL;
    if (input.action == ACTION_ENTER || input.action == ACTION_BACK) {
        const bool opens = input.action == ACTION_ENTER && procs->opened.pid == 0 && chosen != NULL;
        procs->opened = opens ? *chosen : (struct process_row){.pid = 0};
        procs->has_moved |= opens;
        return true;
    }
    if (procs->opened.pid > 0 ? cursor_scroll(&procs->file_cursor, input)
                              : cursor_move(&procs->cursor, input)) {
        procs->has_moved = true;
        return true;
    }
    return ordering_change(&procs->ordering, &procs->shown, input.action) ||
           device_list_take(ui, input);
}

const struct view view_procs = {"procs", "Processes", sizeof(struct procs), draw, take};
