/* The Files view: which files take the I/O. */
#include "model/tables/active_files.h"
#include "model/tables/procs.h"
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
        return "disk: to or from storage. asked: read through the cache.";
    if (ui_is_replay(ui))
        return "Only what descriptors told; --trace records each file's rates.";
    if (frame_is_traced(&ui->frame))
        return "Open files in use; this kernel cannot trace them.";
    if (state->partial)
        return "Only your own open files; root sees all, and with t each file's rates.";
    return text_or(state->remark, "Open files in use; t traces what reaches the disk.");
}

static const struct active_file_row *fill(struct ui *ui)
{
    const struct view_filter filter = ui_filter(ui);
    const struct active_file_row *chosen = table_pane_fill(ui, choose_columns(&filter), "path");
    for (size_t i = 0; i < ui->scratch.columns.count; i++)
        ui_pane(ui)->priorities[i] = priority_of(ui->scratch.columns.at[i], filter.traced);
    return chosen;
}

static bool is_opened(const struct ui *ui, const void *row)
{
    return text_equal(text_or(((const struct active_file_row *)row)->path, ""),
                      ui->place.opened.name);
}

static uint64_t draw_opened(struct ui *ui, struct area area)
{
    static const struct hint hints[] = {
        {ACTION_ENTER, "open"}, {ACTION_BACK, "back"}, {ACTION_TRACE, "trace"}, {0}};
    ui->hints = hints;
    draw_rule(&area, "File");
    draw_paragraph(&area, STYLE_BOLD, ui->place.opened.name);
    const uint64_t needs = table_pane_draw_some(ui, &area, is_opened);
    lead_list_draw(ui, area, "its busiest user and its device");
    return needs | table_need(&process_schema);
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},      {ACTION_TRACE, "trace"},
                                        {ACTION_FILTER, "filter"},   {ACTION_SORT_NEXT, "sort"},
                                        {ACTION_COLUMNS, "columns"}, {ACTION_UNITS, "units"},
                                        {ACTION_WHY, "why"},         {0}};
    (void)state;
    const struct table_state *files = &frame_table(&ui->frame, &active_file_schema)->state;
    status_draw_cache_line(ui, &area);
    device_list_draw_strip(ui, &area, NULL);
    struct area line = cut_bottom(&area, area.height > 3);
    if (files->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", files->trouble);
    else if (files->stale_s > 0)
        draw_line(&line, STYLE_ALARM, "These files are stale: the scan has been stuck for %s.",
                  say_seconds(rounded(files->stale_s)).text);
    else
        draw_line(&line, STYLE_DIM, "In %s. %s", ui_speed_unit(ui),
                  legend(ui, files, frame_traces_users(&ui->frame)));
    fill(ui);
    ui->hints = hints;
    return ui->place.opened.kind == SUBJECT_FILE ? draw_opened(ui, area)
                                                 : table_pane_draw(ui, area, NULL);
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)state, (void)request;
    if (ui->place.opened.kind == SUBJECT_FILE)
        return lead_list_take(ui, input);
    const struct active_file_row *chosen = fill(ui);
    if (input.action != ACTION_ENTER || chosen == NULL)
        return table_pane_take(ui, input);
    ui_pane(ui)->has_moved = true;
    places_open(ui, SUBJECT_FILE, text_or(chosen->path, ""), UNKNOWN);
    return true;
}

const struct view view_files = {"Files",      &active_file_schema, .choose_columns = choose_columns,
                                .list = list, .draw = draw,        .take = take};
