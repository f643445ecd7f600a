/* The Files view: which files take the I/O. */
#include "model/tables/active_files.h"
#include "ui/view.h"
#include "util/text.h"

#define UNTRACED "advance_kib_s,cached_bytes,dirty_bytes,size_bytes,"
#define TRACED \
    "read_kib_s,write_kib_s,dirtied_kib_s,asked_kib_s,hit_pct,syncs_s,sync_ms,cached_bytes,dirty_" \
    "bytes,"
#define NAMES "device,command,pid,users,path"

/* A recording has such a row in each sample, to show that it has the sample. */
static bool is_empty_rest(const struct active_file_row *file)
{
    const double kib_s = or_zero(file->read_kib_s + file->write_kib_s) +
                         or_zero(file->asked_kib_s) + or_zero(file->dirtied_kib_s) +
                         or_zero(file->advance_kib_s);
    return kib_s == 0 && !(file->dirty_bytes > 0) && text_equal(text_or(file->path, ""), REST_NAME);
}

/* The filter may match its path, or the program that uses it. */
static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *files = frame_table(frame, &active_file_schema);
    for (size_t i = 0; i < files->count; i++) {
        const struct active_file_row *file = table_row(files, i);
        if (is_empty_rest(file))
            continue;
        if (selection_covers_user(filter->selection, frame, file->path, file->device) ||
            selection_covers_user(filter->selection, frame, file->command, file->device))
            listing_add(listing, file, 0);
    }
    listing_sort(listing, filter->arrangement.ordering);
    return true;
}

static const char *choose_columns(const struct view_filter *filter)
{
    return filter->traced ? TRACED NAMES : UNTRACED NAMES;
}

/* Without tracing, the sizes are most of what is known. */
static uint8_t priority_of(const struct column *column, bool traced)
{
    return !traced && column->unit == UNIT_BYTES ? 2 : column->priority;
}

static const char *legend(const struct ui *ui, const struct table_state *state, bool traced)
{
    if (!state->collected && ui_shows_past(ui))
        return "No files were kept of this moment; --record keeps them always.";
    if (traced)
        return "In kB/s. disk: to or from storage. asked: read through the cache.";
    if (ui_is_replay(ui))
        return "Only what descriptors told; with --trace a recording has each file's rates.";
    if (state->partial)
        return "Only your own open files; root sees all, and with t each file's rates.";
    return text_or(state->remark,
                   "Open files in use; advance is in kB/s. t traces what reaches the disk.");
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    struct table_pane *pane = state;
    const struct table_state *files = &frame_table(&ui->frame, &active_file_schema)->state;
    const struct view_filter filter = ui_filter(ui);
    status_draw_cache_line(ui, &area);
    struct area line = cut_bottom(&area, area.height > 3);
    if (files->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", files->trouble);
    else if (files->stale_s > 0)
        draw_line(&line, STYLE_ALARM, "These files are stale: the scan has been stuck for %s.",
                  say_seconds(rounded(files->stale_s)).text);
    else
        draw_line(&line, STYLE_PLAIN, "%s", legend(ui, files, filter.traced));
    table_pane_fill(ui, pane, choose_columns(&filter), "path");
    for (size_t i = 0; i < ui->scratch.columns.count; i++)
        pane->priorities[i] = priority_of(ui->scratch.columns.at[i], filter.traced);
    return table_pane_draw(ui, pane, area, NULL);
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)request;
    const struct view_filter filter = ui_filter(ui);
    table_pane_fill(ui, state, choose_columns(&filter), "path");
    return table_pane_take(ui, state, input);
}

const struct view view_files = {"Files",
                                &active_file_schema,
                                .choose_columns = choose_columns,
                                .list = list,
                                .state_size = sizeof(struct table_pane),
                                .draw = draw,
                                .take = take};
