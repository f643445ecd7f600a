#include "ui/view.h"

enum { MOST_SINGLED_OUT = 4 };

const void *table_pane_fill(struct ui *ui, const char *keys, const char *key)
{
    return table_pane_fill_from(ui, &ui->frame, keys, key);
}

static struct listing *start_listing(struct ui *ui, const char *keys)
{
    const struct table_choices *choices = ui_table_choices(ui);
    struct listing *listing = ui_listing(ui, views[ui->place.view]->table, keys);
    if (choices->columns.count > 0)
        listing->columns = choices->columns;
    for (size_t i = 0; i < listing->columns.count; i++)
        ui_pane(ui)->priorities[i] = listing->columns.at[i]->priority;
    return listing;
}

const void *table_pane_fill_from(struct ui *ui, const struct frame *frame, const char *keys,
                                 const char *key)
{
    const struct view *view = views[ui->place.view];
    struct table_pane *pane = ui_pane(ui);
    struct listing *listing = start_listing(ui, keys);
    struct view_filter filter = ui_filter(ui);
    filter.arrangement.ordering = ui_table_choices(ui)->ordering;
    filter.chosen = &ui_table_choices(ui)->columns;
    view->list(&filter, frame, listing);
    if (!pane->has_moved)
        pane->cursor.key[0] = '\0';
    return cursor_follow(&pane->cursor, listing, schema_find(view->table, key));
}

static uint64_t draw(struct ui *ui, struct area area, struct grid grid)
{
    struct table_pane *pane = ui_pane(ui);
    grid.listing = &ui->scratch;
    grid.priorities = pane->priorities;
    grid.text = ui_table_choices(ui)->columns.count == 0 ? pane->text : NULL;
    grid.memory = &pane->memory;
    grid_draw(area, &grid);
    return columns_needs(&pane->memory.shown);
}

uint64_t table_pane_draw(struct ui *ui, struct area area,
                         enum style (*style)(const struct column *column, const void *row))
{
    return draw(ui, area,
                (struct grid){.cursor = &ui_pane(ui)->cursor,
                              .ordering = ui_table_choices(ui)->ordering,
                              .style = style});
}

uint64_t table_pane_draw_some(struct ui *ui, struct area *area,
                              bool (*is_wanted)(const struct ui *ui, const void *row))
{
    const struct view_filter filter = ui_filter(ui);
    const struct table *table = frame_table(&ui->frame, view_table(views[ui->place.view], &filter));
    ui->scratch.count = 0;
    for (size_t i = 0; i < table->count && ui->scratch.count < MOST_SINGLED_OUT; i++)
        if (is_wanted(ui, table_row(table, i)))
            listing_add(&ui->scratch, table_row(table, i), 0);
    return draw(ui, cut_top(area, 1 + MAX((int)ui->scratch.count, 1)), (struct grid){0});
}

bool table_pane_take(struct ui *ui, struct input_event input)
{
    struct table_pane *pane = ui_pane(ui);
    if (cursor_move(&pane->cursor, input)) {
        pane->has_moved = true;
        return true;
    }
    return ordering_change(&ui_table_choices(ui)->ordering, &pane->memory, input) ||
           device_list_take(ui, input);
}
