/* The table of devices, and which of them is the chosen one. */
#include "ui/panes/graph.h"
#include "ui/panes/series.h"
#include "util/text.h"

enum {
    LEAST_WIDTH_FOR_HISTORY = 100,
    LEAST_HISTORY = 8,
    MOST_HISTORY = 60,
    TALLEST_EIGHTHS = 6, /* so that the rows' histories stay apart */
    COMPARED_SAMPLES = 5,
    ROOM_SAMPLES = 120 /* for which a row that has gone keeps its line */
};
/* The choice passes to a device that has been so much busier, so that it does not flit. */
#define BUSIER_FACTOR 1.5
#define BUSIER_PCT 1.0

static struct table_pane *pane_of(struct ui *ui)
{
    return &ui->panes[view_named("disks")];
}

static struct table_choices *choices_of(const struct ui *ui)
{
    return &ui->choices->tables[view_named("disks")];
}

static enum style busy_style(double busy_pct)
{
    if (busy_pct > 50)
        return busy_pct > 80 ? STYLE_HOT : STYLE_WARM;
    return STYLE_CALM;
}

static enum style cell_style(const struct column *column, const void *any)
{
    const struct disk_row *row = any;
    if (text_equal(column->key, "state"))
        return row->state == STATE_STALLED ? STYLE_ALARM : STYLE_WARM;
    if (text_equal(column->key, "health") && (row_is_unwell(row) || row->stale != NULL))
        return row_is_unwell(row) && !text_has_word("checking warning", ' ', row->health)
                   ? STYLE_ALARM
                   : STYLE_WARM;
    if (text_equal(column->key, "space_used_pct") && row->space_used_pct >= 90)
        return STYLE_HOT;
    if (text_equal(column->key, "busy_pct"))
        return busy_style(row->busy_pct);
    if (text_has_word("health label", ' ', column->key))
        return STYLE_DIM;
    if (text_equal(column->key, "fetch_factor") && column_number(column, row) >= 3)
        return STYLE_HOT;
    return row->type == TYPE_TOTAL ? STYLE_BOLD : STYLE_PLAIN;
}

static const char *health_text(const struct disk_row *row)
{
    static char text[128];
    text_copy(text, sizeof text,
              row_is_unwell(row) || row->stale == NULL ? text_or(row->health, "") : "");
    if (known(row->rebuild_pct))
        text_append(text, sizeof text, " %.0f%%", floor(row->rebuild_pct));
    if (row->stale != NULL)
        text_append(text, sizeof text, "%sstale %s", text[0] != '\0' ? ", " : "", row->stale);
    return text;
}

static const char *cell_text(const struct column *column, const void *any)
{
    static char names[512];
    const struct disk_row *row = any;
    if (column->offset == offsetof(struct disk_row, state))
        return row->state != STATE_OK && known(row->interval_s) ? NULL : "";
    if (column->offset == offsetof(struct disk_row, health))
        return health_text(row);
    if (column->offset == offsetof(struct disk_row, space_used_pct) && row->mount == NULL &&
        !known(row->space_used_pct))
        return "";
    if (column->offset != offsetof(struct disk_row, label) || row->label == NULL ||
        text_equal(row->label, text_or(row->mount, row->label)))
        return NULL;
    text_format(names, sizeof names, "%s %s", row->label, row->mount);
    return names;
}

/* A stall outweighs any load. Requests count a little, for devices that keep no time. */
static double weight_of(const struct disk_row *row)
{
    const double busy_pct = known(row->interval_s) ? or_zero(row->busy_pct) : or_zero(row->queue);
    const double stall = row->state == STATE_STALLED ? 200 : 0;
    return stall + busy_pct + min_known(or_zero(row->ops_s) / 100, 2 * BUSIER_PCT) +
           min_known(or_zero(row->avg_queue), 64);
}

static double recent_weight(const struct ui *ui, const char *device)
{
    double sum = 0;
    size_t hint = 0;
    for (uint64_t age = 0; age < COMPARED_SAMPLES; age++) {
        struct disk_row row;
        const struct packed_table *disks =
            history_table(ui->history, ui->number - age, &disk_schema);
        if (disks != NULL && packed_table_find(disks, device, &hint, &row))
            sum += weight_of(&row);
    }
    return sum;
}

static void follow_busiest(const struct ui *ui, struct cursor *cursor)
{
    const struct disk_row *busiest = NULL;
    bool has_chosen = false;
    for (size_t i = 0; i < ui->devices.count; i++) {
        const struct disk_row *row = ui->devices.entries[i].row;
        if (row->type == TYPE_TOTAL)
            continue;
        has_chosen |= text_equal(row->device, cursor->key);
        if (busiest == NULL || weight_of(row) > weight_of(busiest))
            busiest = row;
    }
    if (busiest == NULL || text_equal(busiest->device, cursor->key))
        return;
    if (!has_chosen || recent_weight(ui, busiest->device) >
                           BUSIER_FACTOR * recent_weight(ui, cursor->key) + BUSIER_PCT)
        text_copy(cursor->key, sizeof cursor->key, busiest->device);
}

static void keep_room(struct ui *ui)
{
    if (ui->devices.count < ui->most_devices && ui->number < ui->most_devices_at + ROOM_SAMPLES)
        return;
    ui->most_devices = ui->devices.count;
    ui->most_devices_at = ui->number;
}

const struct disk_row *device_list_fill(struct ui *ui)
{
    struct table_pane *pane = pane_of(ui);
    const struct arrangement arrangement = {choices_of(ui)->ordering, ui->choices->tree};
    selection_fill(&ui->choices->selection, arrangement, &ui->frame, &ui->devices);
    keep_room(ui);
    /* With no device to choose, `total` is chosen only until one comes. */
    if (ui->devices.count <= 1)
        pane->has_moved = false;
    if (!pane->has_moved)
        follow_busiest(ui, &pane->cursor);
    return cursor_follow(&pane->cursor, &ui->devices, schema_find(&disk_schema, "device"));
}

void ui_choose_device(struct ui *ui, const char *device)
{
    struct table_pane *pane = pane_of(ui);
    text_copy(pane->cursor.key, sizeof pane->cursor.key, device);
    pane->has_moved = true;
}

int device_list_height(const struct ui *ui)
{
    return (int)MIN(ui->most_devices, INT16_MAX) + 1 + ui_is_tall(ui);
}

static void draw_history(struct area rest, const void *any, bool chosen, const void *ui)
{
    static struct column_list busy;
    const struct disk_row *row = any;
    cut_left(&rest, 1);
    if (rest.width <= LEAST_HISTORY)
        return;
    if (busy.count == 0)
        columns_pick(&busy, &disk_schema, "busy_pct");
    struct series series = series_read(ui, row->device, &busy, SPAN_MINUTE,
                                       (size_t)MIN(rest.width - 1, MOST_HISTORY), false);
    for (size_t i = 0; i < series.points; i++) {
        const double busy_pct = min_known(or_zero(series.values[i]), 100);
        const enum style style = busy_pct >= 1 ? busy_style(busy_pct) : STYLE_FRAME;
        if (busy_pct > 0)
            put_level(&rest, style_if_chosen(style, chosen),
                      (int)ceil(busy_pct * TALLEST_EIGHTHS / 100));
        else if (series.values[i] == 0)
            put_text(&rest, style_if_chosen(STYLE_FRAME, chosen), "_");
        else
            cut_left(&rest, 1);
    }
    series_free(&series);
}

static uint64_t draw(struct ui *ui, struct area area, struct cursor *cursor)
{
    struct table_pane *pane = pane_of(ui);
    const struct table_choices *choices = choices_of(ui);
    const bool has_history = area.width >= LEAST_WIDTH_FOR_HISTORY;
    memset(pane->priorities, 1, sizeof pane->priorities);
    ui->devices.speeds = ui->choices->human ? SPEED_SCALED : SPEED_IN_KB;
    if (choices->columns.count > 0)
        ui->devices.columns = choices->columns;
    else
        device_columns_choose(ui, &ui->devices, pane->priorities);
    grid_draw(area,
              &(struct grid){.listing = &ui->devices,
                             .priorities = pane->priorities,
                             .cursor = cursor,
                             .pins_last = cursor != NULL && frame_total(&ui->frame) != NULL,
                             .stays_at_top = choices->ordering.column != NULL && !pane->has_moved,
                             .ordering = choices->ordering,
                             .style = cell_style,
                             .text = choices->columns.count > 0 ? NULL : cell_text,
                             .group = ui_is_tall(ui) ? device_columns_group : NULL,
                             .suffix = has_history ? draw_history : NULL,
                             .context = ui,
                             .suffix_title = has_history ? "lately" : NULL,
                             .suffix_width = has_history ? area.width / 7 : 0,
                             .memory = &pane->memory});
    return columns_needs(&pane->memory.shown);
}

uint64_t device_list_draw(struct ui *ui, struct area area)
{
    return draw(ui, area, &pane_of(ui)->cursor);
}

uint64_t device_list_draw_one(struct ui *ui, struct area *area, const struct disk_row *row)
{
    ui->devices.count = 0;
    listing_add(&ui->devices, row, 0);
    return draw(ui, cut_top(area, 2 + ui_is_tall(ui)), NULL);
}

void device_list_draw_strip(struct ui *ui, struct area *area, const char *device)
{
    const struct disk_row *chosen = device_list_fill(ui);
    if (device == NULL && chosen != NULL)
        device = chosen->device;
    if (device != NULL && !ui->choices->no_panes && ui_is_tall(ui) && ui->over == OVER_NOTHING)
        graphs_draw(ui, cut_bottom(area, area->height / 3), device, device, device_graphs);
}

static void start_afresh(struct ui *ui)
{
    ui->most_devices = 0;
    ui->verdict.time_ns = 0;
    for (size_t i = 0; i < view_count; i++)
        memset(ui->panes[i].memory.widest, 0, sizeof ui->panes[i].memory.widest);
}

static void accept_filter(struct ui *ui, const char *text, struct request *request)
{
    (void)request;
    struct error error;
    if (!selection_set_filter(&ui->choices->selection, text, &error))
        ui_say(ui, "%s", error.text);
    start_afresh(ui);
}

bool device_list_take(struct ui *ui, struct input_event input)
{
    struct ui_choices *choices = ui->choices;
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
            start_afresh(ui);
            return true;
        }
    if (input.action == ACTION_FILTER)
        prompt_ask(ui, "Filter", "", accept_filter);
    if (input.action == ACTION_CLEAR_FILTER)
        accept_filter(ui, "", NULL);
    return input.action == ACTION_FILTER || input.action == ACTION_CLEAR_FILTER;
}

bool device_list_take_all(struct ui *ui, struct input_event input)
{
    struct table_pane *pane = pane_of(ui);
    device_list_fill(ui);
    if (input.action == ACTION_PREVIOUS_DEVICE || input.action == ACTION_NEXT_DEVICE)
        input.action = input.action == ACTION_NEXT_DEVICE ? ACTION_DOWN : ACTION_UP;
    if (cursor_move(&pane->cursor, input)) {
        pane->has_moved = true;
        device_list_fill(ui);
        return true;
    }
    return ordering_change(&choices_of(ui)->ordering, &pane->memory, input) ||
           device_list_take(ui, input);
}
