#include "ui/screens/desk.h"

#include "ui/panes/graph.h"
#include "util/text.h"

enum { MOST_SINGLED_OUT = 4 };

bool desk_ask(struct desk *desk, enum request_kind kind, int number, const char *text)
{
    desk->request.kind = kind;
    desk->request.number = number;
    text_copy(desk->request.text, sizeof desk->request.text, text);
    return true;
}

bool desk_go_to(struct desk *desk, int64_t ns)
{
    if (shown_pause_at(&desk->shown, ns))
        return true;
    desk->request.time_ns = ns;
    return desk->shown.data->recalls && desk_ask(desk, REQUEST_RECALL, 0, "");
}

bool desk_go_back(struct desk *desk)
{
    if (desk->places.now.has_paused)
        shown_play_on(&desk->shown);
    return places_go_back(&desk->places);
}

struct listing *desk_listing(struct desk *desk, const struct schema *schema, const char *keys)
{
    shown_begin_listing(&desk->shown, &desk->scratch, schema, keys);
    return &desk->scratch;
}

struct view_filter desk_filter(const struct desk *desk)
{
    const struct ui_choices *choices = desk->shown.choices;
    const struct subject_name *opened = &desk->places.now.opened;
    const bool shows_members =
        opened->kind == SUBJECT_PROCESS ||
        (opened->kind == SUBJECT_CGROUP && choices->grouping == GROUP_BY_CGROUP);
    return (struct view_filter){&choices->selection,
                                .idle_too = choices->idle_too,
                                .on_screen = true,
                                .traced = frame_traces_users(&desk->shown.frame),
                                .threads = choices->threads,
                                .folded = desk->folded.bytes,
                                .grouping = shows_members ? GROUP_BY_NOTHING : choices->grouping,
                                .cgroup = opened->kind == SUBJECT_CGROUP ? opened->name : NULL};
}

void desk_draw_strip(struct desk *desk, struct area *area, const char *device)
{
    const struct disk_row *chosen = device_list_fill(&desk->devices, &desk->shown);
    if (device == NULL && chosen != NULL)
        device = chosen->device;
    if (device != NULL && !desk->shown.choices->no_panes && shown_is_tall(&desk->shown) &&
        desk->places.over == OVER_NOTHING)
        desk->footer.hides_graphs = graphs_draw(&desk->shown, cut_bottom(area, area->height / 3),
                                                device, device, device_graphs);
}

static void start_afresh(struct desk *desk)
{
    desk->devices.most_devices = 0;
    desk->verdict.time_ns = 0;
    memset(desk->devices.table.memory.widest, 0, sizeof desk->devices.table.memory.widest);
    for (size_t i = 0; i < view_count; i++)
        memset(desk->tables[i].memory.widest, 0, sizeof desk->tables[i].memory.widest);
}

static void accept_filter(void *context, const char *text)
{
    struct desk *desk = context;
    struct error error;
    if (!selection_set_filter(&desk->shown.choices->selection, text, &error))
        prompt_say(&desk->prompt, "%s", error.text);
    start_afresh(desk);
}

bool desk_take_selection(struct desk *desk, struct input_event input)
{
    struct ui_choices *choices = desk->shown.choices;
    const struct {
        enum action action;
        bool *flag;
    } toggles[] = {{ACTION_ACTIVE, &choices->selection.active_only},
                   {ACTION_PHYSICAL, &choices->selection.physical_only},
                   {ACTION_TREE, &choices->tree},
                   {ACTION_DISCARDS, &choices->discards},
                   {ACTION_FLUSHES, &choices->flushes},
                   {ACTION_SIZES, &choices->sizes}};
    for (size_t i = 0; i < COUNT_OF(toggles); i++)
        if (toggles[i].action == input.action) {
            *toggles[i].flag = !*toggles[i].flag;
            start_afresh(desk);
            return true;
        }
    if (input.action == ACTION_FILTER)
        prompt_ask(&desk->prompt, "Filter", "", accept_filter, desk);
    if (input.action == ACTION_CLEAR_FILTER)
        accept_filter(desk, "");
    return input.action == ACTION_FILTER || input.action == ACTION_CLEAR_FILTER;
}

bool desk_take_devices(struct desk *desk, struct input_event input)
{
    return device_list_take(&desk->devices, &desk->shown, input) ||
           desk_take_selection(desk, input);
}

struct table_pane *desk_table(struct desk *desk)
{
    const size_t view = desk->places.now.view;
    return view == view_named("disks") ? &desk->devices.table : &desk->tables[view];
}

struct table_choices *desk_table_choices(const struct desk *desk)
{
    return &desk->shown.choices->tables[desk->places.now.view];
}

const void *desk_fill_table(struct desk *desk, const struct frame *frame, const char *keys,
                            const char *key)
{
    const struct view *view = views[desk->places.now.view];
    struct table_pane *pane = desk_table(desk);
    struct listing *listing = &pane->listing;
    struct view_filter filter = desk_filter(desk);
    if (keys == NULL)
        keys = view->choose_columns != NULL ? view->choose_columns(&filter) : view->columns;
    shown_begin_listing(&desk->shown, listing, view->table, keys);
    if (desk_table_choices(desk)->columns.count > 0)
        listing->columns = desk_table_choices(desk)->columns;
    for (size_t i = 0; i < listing->columns.count; i++)
        pane->priorities[i] = listing->columns.at[i]->priority;
    filter.arrangement.ordering = desk_table_choices(desk)->ordering;
    filter.chosen = &desk_table_choices(desk)->columns;
    view->list(&filter, frame, listing);
    if (!pane->has_moved)
        pane->cursor.key[0] = '\0';
    return cursor_follow(&pane->cursor, listing, schema_find(view->table, key));
}

static uint64_t draw(struct desk *desk, struct area area, struct grid grid)
{
    struct table_pane *pane = desk_table(desk);
    grid.listing = &desk_table(desk)->listing;
    grid.priorities = pane->priorities;
    grid.text = desk_table_choices(desk)->columns.count == 0 ? pane->text : NULL;
    grid.memory = &pane->memory;
    grid_draw(area, &grid);
    return columns_needs(&pane->memory.shown);
}

uint64_t desk_draw_table(struct desk *desk, struct area area,
                         enum style (*style)(const struct column *column, const void *row))
{
    return draw(desk, area,
                (struct grid){.cursor = &desk_table(desk)->cursor,
                              .ordering = desk_table_choices(desk)->ordering,
                              .style = style});
}

uint64_t desk_draw_opened(struct desk *desk, struct area *area,
                          bool (*is_opened)(const struct subject_name *opened, const void *row))
{
    const struct view_filter filter = desk_filter(desk);
    const struct table *table =
        frame_table(&desk->shown.frame, view_table(views[desk->places.now.view], &filter));
    desk_table(desk)->listing.count = 0;
    for (size_t i = 0; i < table->count && desk_table(desk)->listing.count < MOST_SINGLED_OUT; i++)
        if (is_opened(&desk->places.now.opened, table_row(table, i)))
            listing_add(&desk_table(desk)->listing, table_row(table, i), 0);
    return draw(desk, cut_top(area, 1 + MAX((int)desk_table(desk)->listing.count, 1)),
                (struct grid){0});
}

bool desk_take_table(struct desk *desk, struct input_event input)
{
    struct table_pane *pane = desk_table(desk);
    if (cursor_move(&pane->cursor, input)) {
        pane->has_moved = true;
        return true;
    }
    return ordering_change(&desk_table_choices(desk)->ordering, &pane->memory, input) ||
           desk_take_selection(desk, input);
}
