#include "ui/view.h"

const void *table_pane_fill(struct ui *ui, struct table_pane *pane, const char *keys,
                            const char *key)
{
    return table_pane_fill_from(ui, pane, &ui->frame, keys, key);
}

const void *table_pane_fill_from(struct ui *ui, struct table_pane *pane, const struct frame *frame,
                                 const char *keys, const char *key)
{
    const struct view *view = views[ui->view];
    if (!pane->started && ui->view == ui->settings->view) {
        pane->chosen = *ui->settings->columns;
        pane->ordering = ui->settings->arrangement.ordering;
    }
    pane->started = true;
    struct listing *listing = ui_listing(ui, view->table, keys);
    if (pane->chosen.count > 0)
        listing->columns = pane->chosen;
    for (size_t i = 0; i < listing->columns.count; i++)
        pane->priorities[i] = listing->columns.at[i]->priority;
    struct view_filter filter = ui_filter(ui);
    filter.arrangement.ordering = pane->ordering;
    filter.chosen = &pane->chosen;
    view->list(&filter, frame, listing);
    if (!pane->has_moved)
        pane->cursor.key[0] = '\0';
    return cursor_follow(&pane->cursor, listing, schema_find(view->table, key));
}

uint64_t table_pane_draw(struct ui *ui, struct table_pane *pane, struct area area,
                         enum style (*style)(const struct column *column, const void *row))
{
    grid_draw(area, &(struct grid){.listing = &ui->scratch,
                                   .priorities = pane->priorities,
                                   .cursor = &pane->cursor,
                                   .ordering = pane->ordering,
                                   .style = style,
                                   .text = pane->chosen.count == 0 ? pane->text : NULL,
                                   .shown = &pane->shown});
    return columns_needs(&pane->shown);
}

bool table_pane_take(struct ui *ui, struct table_pane *pane, struct input_event input)
{
    if (cursor_move(&pane->cursor, input)) {
        pane->has_moved = true;
        return true;
    }
    return ordering_change(&pane->ordering, &pane->shown, input.action) ||
           device_list_take(ui, input);
}
