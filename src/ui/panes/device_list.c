#include "ui/panes/device_list.h"

#include "ui/panes/device_columns.h"
#include "ui/state/series.h"
#include "util/text.h"
#include "views/selected_total.h"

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

static struct table_choices *choices_of(const struct shown *shown)
{
    return &shown->choices->tables[view_named("disks")];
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

static double recent_weight(const struct shown *shown, const char *device)
{
    double sum = 0;
    size_t hint = 0;
    for (uint64_t age = 0; age < COMPARED_SAMPLES; age++) {
        struct disk_row row;
        const struct packed_table *disks =
            history_table(shown->history, shown->number - age, &disk_schema);
        if (disks != NULL && packed_table_find(disks, device, &hint, &row))
            sum += weight_of(&row);
    }
    return sum;
}

static void follow_busiest(const struct device_list *list, const struct shown *shown,
                           struct cursor *cursor)
{
    const struct disk_row *busiest = NULL;
    bool has_chosen = false;
    for (size_t i = 0; i < list->table.listing.count; i++) {
        const struct disk_row *row = list->table.listing.entries[i].row;
        if (row->type == TYPE_TOTAL)
            continue;
        has_chosen |= text_equal(row->device, cursor->key);
        if (busiest == NULL || weight_of(row) > weight_of(busiest))
            busiest = row;
    }
    if (busiest == NULL || text_equal(busiest->device, cursor->key))
        return;
    if (!has_chosen || recent_weight(shown, busiest->device) >
                           BUSIER_FACTOR * recent_weight(shown, cursor->key) + BUSIER_PCT)
        text_copy(cursor->key, sizeof cursor->key, busiest->device);
}

static void keep_room(struct device_list *list, const struct shown *shown)
{
    if (list->table.listing.count < list->most_devices &&
        shown->number < list->most_devices_at + ROOM_SAMPLES)
        return;
    list->most_devices = list->table.listing.count;
    list->most_devices_at = shown->number;
}

const struct disk_row *device_list_fill(struct device_list *list, const struct shown *shown)
{
    struct table_pane *pane = &list->table;
    const struct arrangement arrangement = {choices_of(shown)->ordering, shown->choices->tree};
    selected_total_fill(&shown->choices->selection, arrangement, &shown->frame,
                        &list->table.listing, &list->total);
    keep_room(list, shown);
    /* With no device to choose, `total` is chosen only until one comes. */
    if (list->table.listing.count <= 1)
        pane->has_moved = false;
    if (!pane->has_moved)
        follow_busiest(list, shown, &pane->cursor);
    return cursor_follow(&pane->cursor, &list->table.listing, schema_find(&disk_schema, "device"));
}

void device_list_choose(struct device_list *list, const char *device)
{
    struct table_pane *pane = &list->table;
    text_copy(pane->cursor.key, sizeof pane->cursor.key, device);
    pane->has_moved = true;
}

int device_list_height(const struct device_list *list, const struct shown *shown)
{
    return (int)MIN(list->most_devices, INT16_MAX) + 1 + shown_is_tall(shown);
}

static void draw_history(struct area rest, const void *any, bool chosen, const void *shown)
{
    static struct column_list busy;
    const struct disk_row *row = any;
    cut_left(&rest, 1);
    if (rest.width <= LEAST_HISTORY)
        return;
    if (busy.count == 0)
        columns_pick(&busy, &disk_schema, "busy_pct");
    struct series series = series_read(shown, row->device, &busy, SPAN_MINUTE,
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

static uint64_t draw(struct device_list *list, const struct shown *shown, struct area area,
                     struct cursor *cursor)
{
    struct table_pane *pane = &list->table;
    const struct table_choices *choices = choices_of(shown);
    const bool has_history = area.width >= LEAST_WIDTH_FOR_HISTORY;
    memset(pane->priorities, 1, sizeof pane->priorities);
    list->table.listing.speeds = shown->choices->human ? SPEED_SCALED : SPEED_IN_KB;
    if (choices->columns.count > 0)
        list->table.listing.columns = choices->columns;
    else
        device_columns_choose(shown, &list->table.listing, pane->priorities);
    grid_draw(area,
              &(struct grid){.listing = &list->table.listing,
                             .priorities = pane->priorities,
                             .cursor = cursor,
                             .pins_last = cursor != NULL && frame_total(&shown->frame) != NULL,
                             .stays_at_top = choices->ordering.column != NULL && !pane->has_moved,
                             .ordering = choices->ordering,
                             .style = cell_style,
                             .text = choices->columns.count > 0 ? NULL : cell_text,
                             .group = shown_is_tall(shown) ? device_columns_group : NULL,
                             .suffix = has_history ? draw_history : NULL,
                             .context = shown,
                             .suffix_title = has_history ? "lately" : NULL,
                             .suffix_width = has_history ? area.width / 7 : 0,
                             .memory = &pane->memory});
    return columns_needs(&pane->memory.shown);
}

uint64_t device_list_draw(struct device_list *list, const struct shown *shown, struct area area)
{
    return draw(list, shown, area, &list->table.cursor);
}

uint64_t device_list_draw_one(struct device_list *list, const struct shown *shown,
                              struct area *area, const struct disk_row *row)
{
    list->table.listing.count = 0;
    listing_add(&list->table.listing, row, 0);
    return draw(list, shown, cut_top(area, 2 + shown_is_tall(shown)), NULL);
}

bool device_list_take(struct device_list *list, const struct shown *shown, struct input_event input)
{
    struct table_pane *pane = &list->table;
    device_list_fill(list, shown);
    if (input.action == ACTION_PREVIOUS_DEVICE || input.action == ACTION_NEXT_DEVICE)
        input.action = input.action == ACTION_NEXT_DEVICE ? ACTION_DOWN : ACTION_UP;
    if (cursor_move(&pane->cursor, input)) {
        pane->has_moved = true;
        device_list_fill(list, shown);
        return true;
    }
    return ordering_change(&choices_of(shown)->ordering, &pane->memory, input);
}
