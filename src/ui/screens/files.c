/* The Files view: which files take the I/O. */
#include "model/tables/active_files.h"
#include "model/tables/procs.h"
#include "ui/panes/cache_line.h"
#include "ui/panes/lead_panes.h"
#include "ui/screens/desk.h"
#include "util/text.h"

/* Without tracing, the sizes are most of what is known. */
static uint8_t priority_of(const struct column *column, bool traced)
{
    return !traced && column->unit == UNIT_BYTES ? 2 : column->priority;
}

static const char *legend(const struct desk *desk, const struct table_state *state, bool traced)
{
    if (!state->collected && shown_is_past(&desk->shown))
        return "No files were kept of this moment; --record keeps them always.";
    if (traced)
        return "disk: to or from storage. asked: read through the cache.";
    if (shown_is_replay(&desk->shown))
        return "Only what descriptors told; --trace records each file's rates.";
    if (frame_is_traced(&desk->shown.frame))
        return "Open files in use; this kernel cannot trace them.";
    if (state->partial)
        return "Only your own open files; root sees all, and with t each file's rates.";
    return text_or(state->remark, "Open files in use; t traces what reaches the disk.");
}

static const struct active_file_row *fill(struct desk *desk)
{
    const struct view_filter filter = desk_filter(desk);
    const struct active_file_row *chosen = desk_fill_table(desk, &desk->shown.frame, NULL, "path");
    for (size_t i = 0; i < desk_table(desk)->listing.columns.count; i++)
        desk_table(desk)->priorities[i] =
            priority_of(desk_table(desk)->listing.columns.at[i], filter.traced);
    return chosen;
}

static bool is_opened(const struct subject_name *opened, const void *row)
{
    return text_equal(text_or(((const struct active_file_row *)row)->path, ""), opened->name);
}

static uint64_t draw_opened(struct desk *desk, struct area area)
{
    static const struct hint hints[] = {
        {ACTION_ENTER, "open"}, {ACTION_BACK, "back"}, {ACTION_TRACE, "trace"}, {0}};
    desk->footer.hints = hints;
    draw_rule(&area, "File");
    draw_paragraph(&area, STYLE_BOLD, desk->places.now.opened.name);
    const uint64_t needs = desk_draw_opened(desk, &area, is_opened);
    lead_list_draw(&desk->places.now, &desk->shown, area, "its busiest user and its device");
    return needs | table_need(&process_schema);
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "open"},      {ACTION_TRACE, "trace"},
                                        {ACTION_FILTER, "filter"},   {ACTION_SORT_NEXT, "sort"},
                                        {ACTION_COLUMNS, "columns"}, {ACTION_UNITS, "units"},
                                        {ACTION_WHY, "why"},         {0}};
    (void)state;
    const struct table_state *files = &frame_table(&desk->shown.frame, &active_file_schema)->state;
    cache_line_draw(&desk->shown, &area);
    desk_draw_strip(desk, &area, NULL);
    struct area line = cut_bottom(&area, area.height > 3);
    if (files->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", files->trouble);
    else if (files->stale_s > 0)
        draw_line(&line, STYLE_ALARM, "These files are stale: the scan has been stuck for %s.",
                  say_seconds(files->stale_s).text);
    else
        draw_line(&line, STYLE_DIM, "In %s. %s", shown_speed_unit(&desk->shown),
                  legend(desk, files, frame_traces_users(&desk->shown.frame)));
    fill(desk);
    desk->footer.hints = hints;
    return desk->places.now.opened.kind == SUBJECT_FILE ? draw_opened(desk, area)
                                                        : desk_draw_table(desk, area, NULL);
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    (void)state;
    if (desk->places.now.opened.kind == SUBJECT_FILE)
        return lead_list_take(&desk->places, &desk->shown, input);
    const struct active_file_row *chosen = fill(desk);
    if (input.action != ACTION_ENTER || chosen == NULL)
        return desk_take_table(desk, input);
    desk_table(desk)->has_moved = true;
    places_open(&desk->places, SUBJECT_FILE, text_or(chosen->path, ""), UNKNOWN);
    return true;
}

const struct view_screen screen_files = {.draw = draw, .take = take};
