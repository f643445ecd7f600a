/* The Cgroups view: services, containers and pods, with their limits. */
#include "model/tables/cgroups.h"
#include "ui/view.h"
#include "util/text.h"
#include "views/cgroup_tree.h"

#define COLUMNS \
    "name,reads_s,read_kib_s,writes_s,write_kib_s,pressure_some_pct,limit_pct,cached_kib,dirty_" \
    "kib,refault_kib_s,memory_limit_kib,device,limit"
#define NEAR_LIMIT_PCT 80.0

/* systemd makes a cgroup for every mount and socket, and few of them ever touch a file. */
static bool is_worth_a_row(const struct view_filter *filter, const struct cgroup_row *row)
{
    if (cgroup_is_active(row) || filter->selection->active_only)
        return cgroup_is_active(row);
    const bool has_limit = row->limit != NULL || known(row->memory_limit_kib);
    const bool is_top = text_equal(text_or(row->cgroup, ""), "/");
    return filter->idle_too || is_top || has_limit || row->device != NULL || row->cached_kib > 0;
}

static bool list(const struct view_filter *filter, const struct frame *frame,
                 struct listing *listing)
{
    const struct table *cgroups = frame_table(frame, &cgroup_schema);
    struct scope scope = {.selection = filter->selection, .frame = frame};
    for (size_t i = 0; i < cgroups->count; i++) {
        const struct cgroup_row *row = table_row(cgroups, i);
        if (!is_worth_a_row(filter, row))
            continue;
        if (scope_has_user(&scope, row->name, row->device) ||
            scope_has_user(&scope, row->cgroup, row->device))
            listing_add(listing, row, 0);
    }
    scope_free(&scope);
    listing_sort(listing, filter->arrangement.ordering);
    if (filter->arrangement.ordering.column == NULL)
        cgroup_tree_arrange(listing);
    return true;
}

static enum style cell_style(const struct column *column, const void *any)
{
    const struct cgroup_row *row = any;
    if (text_equal(column->key, "limit_pct") && row->limit_pct >= NEAR_LIMIT_PCT)
        return STYLE_HOT;
    if (text_equal(column->key, "pressure_some_pct") && row->pressure_some_pct >= 10)
        return row->pressure_some_pct >= 50 ? STYLE_HOT : STYLE_WARM;
    return text_equal(column->key, "refault_kib_s") && row->refault_kib_s >= 1024 ? STYLE_WARM
                                                                                  : STYLE_PLAIN;
}

/* What a narrow table has no room for. */
static void draw_chosen(struct area area, const struct cgroup_row *row)
{
    struct area line = cut_top(&area, 1);
    if (row == NULL)
        return;
    put_format(&line, STYLE_BOLD, " cache %s",
               known(row->cached_kib) ? say_size(row->cached_kib * 1024).text : "-");
    if (known(row->memory_limit_kib))
        put_format(&line, STYLE_BOLD, " in a limit of %s",
                   say_size(row->memory_limit_kib * 1024).text);
    if (row->dirty_kib > 0)
        put_format(&line, STYLE_BOLD, ", dirty %s", say_size(row->dirty_kib * 1024).text);
    if (row->refault_kib_s > 0)
        put_format(&line, STYLE_BOLD, ", refault %s/s", say_size(row->refault_kib_s * 1024).text);
    put_format(&line, STYLE_PLAIN, "  %s", text_or(row->cgroup, ""));
    if (row->limit != NULL)
        draw_line(&area, row->limit_pct >= NEAR_LIMIT_PCT ? STYLE_HOT : STYLE_BOLD, "limit: %s",
                  row->limit);
    else if (text_equal(text_or(row->counted_by, ""), COUNTED_BY_PROCESSES))
        draw_line(&area, STYLE_PLAIN,
                  "The kernel does not count its I/O, so its processes' figures stand in.");
}

static const char *legend(const struct ui *ui, const struct table_state *state)
{
    if (!state->collected && ui_shows_past(ui))
        return "No cgroups were kept of this moment; --record keeps the busy ones always.";
    if (state->partial)
        return "A dash is unknown: run as root to add up other users' processes.";
    return text_or(state->remark, ui->choices->human ? "In B/s, each with all below it."
                                                     : "In kB/s, each with all below it.");
}

static uint64_t draw(struct ui *ui, void *state, struct area area)
{
    static const struct hint hints[] = {{ACTION_ENTER, "its processes"},
                                        {ACTION_ACTIVE, "active"},
                                        {ACTION_FILTER, "filter"},
                                        {ACTION_SORT_NEXT, "sort"},
                                        {ACTION_COLUMNS, "columns"},
                                        {ACTION_UNITS, "units"},
                                        {ACTION_WHY, "why"},
                                        {0}};
    (void)state;
    const struct table_state *cgroups = &frame_table(&ui->frame, &cgroup_schema)->state;
    ui->hints = hints;
    status_draw_cache_line(ui, &area);
    device_list_draw_strip(ui, &area, NULL);
    struct area line = cut_bottom(&area, area.height > 3);
    if (cgroups->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", cgroups->trouble);
    else if (cgroups->stale_s > 0)
        draw_line(&line, STYLE_ALARM,
                  "These figures are stale: their reading has been stuck for %s.",
                  say_seconds(rounded(cgroups->stale_s)).text);
    else
        draw_line(&line, STYLE_DIM, "%s", legend(ui, cgroups));
    draw_chosen(cut_bottom(&area, area.height > 7 ? 2 : 0), table_pane_fill(ui, COLUMNS, "cgroup"));
    return table_pane_draw(ui, area, cell_style);
}

static bool take(struct ui *ui, void *state, struct input_event input, struct request *request)
{
    (void)state, (void)request;
    const struct cgroup_row *chosen = table_pane_fill(ui, COLUMNS, "cgroup");
    if (input.action != ACTION_ENTER || chosen == NULL)
        return table_pane_take(ui, input);
    ui_pane(ui)->has_moved = true;
    places_open(ui, SUBJECT_CGROUP, text_or(chosen->cgroup, "/"), UNKNOWN);
    return true;
}

const struct view view_cgroups = {"Cgroups",    &cgroup_schema, .columns = COLUMNS,
                                  .list = list, .draw = draw,   .take = take};
