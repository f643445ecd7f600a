/* The Cgroups view: services, containers and pods, with their limits. */
#include "model/tables/cgroups.h"
#include "ui/panes/cache_line.h"
#include "ui/screens/desk.h"
#include "util/text.h"

#define NEAR_LIMIT_PCT 80.0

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

/* A cell's callback has no context. */
static const struct desk *drawn;

/* Volumes go by their names, and a folded cgroup has a plus sign. */
static const char *cell_text(const struct column *column, const void *any)
{
    static char text[512];
    const struct cgroup_row *row = any;
    char device[DEVICE_NAME_MAX];
    text[0] = '\0';
    if (text_equal(column->key, "name") &&
        text_has_word(text_or(drawn->folded.bytes, ""), '\n', text_or(row->cgroup, "")))
        text_format(text, sizeof text, "%s +", text_or(row->name, ""));
    for (const char *at = text_or(row->device, "");
         text_equal(column->key, "device") && text_next_word(&at, ' ', device, sizeof device);) {
        const struct disk_row *disk = frame_find(&drawn->shown.frame, device);
        const bool is_volume = disk != NULL && disk->type == TYPE_DM;
        text_append(text, sizeof text, "%s%s", text[0] != '\0' ? " " : "",
                    is_volume ? text_or(disk->label, device) : device);
    }
    return text[0] != '\0' ? text : NULL;
}

static void toggle_fold(struct buf *folded, const char *cgroup)
{
    struct buf next = {0};
    char path[PATH_MAX];
    for (const char *at = buf_text(folded); text_next_word(&at, '\n', path, sizeof path);)
        if (!text_equal(path, cgroup))
            buf_printf(&next, "%s\n", path);
    if (!text_has_word(buf_text(folded), '\n', cgroup))
        buf_printf(&next, "%s\n", cgroup);
    buf_free(folded);
    *folded = next;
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

static const char *legend(const struct desk *desk, const struct table_state *state)
{
    if (!state->collected && shown_is_past(&desk->shown))
        return "No cgroups were kept of this moment; --record keeps the busy ones always.";
    if (state->partial)
        return "A dash is unknown: run as root to add up other users' processes.";
    return text_or(state->remark, desk->shown.choices->human ? "In B/s, each with all below it."
                                                             : "In kB/s, each with all below it.");
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    static const struct hint hints[] = {
        {ACTION_ENTER, "its processes"}, {ACTION_TREE, "fold"},      {ACTION_ACTIVE, "active"},
        {ACTION_FILTER, "filter"},       {ACTION_SORT_NEXT, "sort"}, {ACTION_COLUMNS, "columns"},
        {ACTION_UNITS, "units"},         {ACTION_WHY, "why"},        {0}};
    (void)state;
    const struct table_state *cgroups = &frame_table(&desk->shown.frame, &cgroup_schema)->state;
    desk->footer.hints = hints;
    drawn = desk;
    desk_table(desk)->text = cell_text;
    cache_line_draw(&desk->shown, &area);
    desk_draw_strip(desk, &area, NULL);
    struct area line = cut_bottom(&area, area.height > 3);
    if (cgroups->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", cgroups->trouble);
    else if (cgroups->stale_s > 0)
        draw_line(&line, STYLE_ALARM,
                  "These figures are stale: their reading has been stuck for %s.",
                  say_seconds(cgroups->stale_s).text);
    else
        draw_line(&line, STYLE_DIM, "%s", legend(desk, cgroups));
    draw_chosen(cut_bottom(&area, area.height > 7 ? 2 : 0),
                desk_fill_table(desk, &desk->shown.frame, NULL, "cgroup"));
    return desk_draw_table(desk, area, cell_style);
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    (void)state;
    const struct cgroup_row *chosen = desk_fill_table(desk, &desk->shown.frame, NULL, "cgroup");
    if ((input.action != ACTION_ENTER && input.action != ACTION_TREE) || chosen == NULL)
        return desk_take_table(desk, input);
    desk_table(desk)->has_moved = true;
    if (input.action == ACTION_TREE)
        toggle_fold(&desk->folded, text_or(chosen->cgroup, "/"));
    else
        places_open(&desk->places, SUBJECT_CGROUP, text_or(chosen->cgroup, "/"), UNKNOWN);
    return true;
}

const struct view_screen screen_cgroups = {.draw = draw, .take = take};
