#include "ui/panes/column_chooser.h"

static struct column_list all_columns(const struct column_chooser *chooser)
{
    struct column_list all = {0};
    columns_add_all(&all, chooser->schema);
    return all;
}

/* Its count if the column is not in it. */
static size_t place_in(const struct column_list *list, const struct column *column)
{
    size_t at = 0;
    while (at < list->count && list->at[at] != column)
        at++;
    return at;
}

static const struct column_list *present_columns(struct column_chooser *chooser)
{
    const struct column_list *chosen = chooser->chosen;
    return chosen->count > 0 ? chosen : chooser->shown;
}

static void draw_column(struct column_chooser *chooser, struct area line,
                        const struct column *column, bool chosen)
{
    const struct column_list *shown = chooser->shown;
    const bool is_on = place_in(present_columns(chooser), column) < present_columns(chooser)->count;
    struct area whole = line;
    put_spaces(&whole, style_if_chosen(STYLE_PLAIN, chosen), whole.width);
    if (is_on && place_in(shown, column) == shown->count)
        put_right(&line, style_if_chosen(STYLE_WARM, chosen), " no room ");
    put_format(&line, style_if_chosen(is_on ? STYLE_KEY : STYLE_PLAIN, chosen), " [%c] %-10.10s ",
               is_on ? 'x' : ' ', column->title);
    put_format(&line, style_if_chosen(STYLE_DIM, chosen), "%-*s ", line.width > 90 ? 22 : 16,
               column->key);
    put_cut(&line, style_if_chosen(STYLE_PLAIN, chosen), column->help);
}

void column_chooser_draw(struct column_chooser *chooser, struct area area)
{
    const struct column_list all = all_columns(chooser);
    struct cursor *cursor = &chooser->cursor;
    struct box box = draw_box(area, "Columns");
    cursor->count = all.count;
    const size_t end = cursor_fit(cursor, box.inside, true);
    for (size_t i = cursor->top; i < end; i++)
        draw_column(chooser, cut_top(&box.inside, 1), all.at[i], i == cursor->index);
}

static void swap(struct column_list *list, size_t a, size_t b)
{
    const struct column *first = list->at[a];
    list->at[a] = list->at[b];
    list->at[b] = first;
}

/* A figure joins the others, before the texts that end the row. */
static void add_column(struct column_list *list, const struct column *column)
{
    columns_add(list, column);
    size_t at = list->count - 1;
    for (; column->unit != UNIT_TEXT && at > 0 && list->at[at - 1]->unit == UNIT_TEXT; at--)
        swap(list, at - 1, at);
}

static void remove_column(struct column_list *list, size_t at)
{
    for (list->count--; at < list->count; at++)
        swap(list, at, at + 1);
}

static void change(struct column_chooser *chooser, const struct column *column, enum action action)
{
    struct column_list list = *present_columns(chooser);
    const size_t at = place_in(&list, column);
    if (at == list.count)
        add_column(&list, column);
    else if (action == ACTION_EARLIER)
        swap(&list, at - (at > 0), at);
    else if (action == ACTION_LATER)
        swap(&list, at, at + (at + 1 < list.count));
    else if (list.count > 1)
        remove_column(&list, at);
    *chooser->chosen = list;
}

bool column_chooser_take(struct column_chooser *chooser, struct input_event input)
{
    const struct column_list all = all_columns(chooser);
    chooser->cursor.count = all.count;
    switch (input.action) {
    case ACTION_PAUSE:
    case ACTION_ENTER:
    case ACTION_EARLIER:
    case ACTION_LATER:
        change(chooser, all.at[chooser->cursor.index], input.action);
        return true;
    case ACTION_CLEAR_FILTER:
        chooser->chosen->count = 0;
        return true;
    default:
        return cursor_move(&chooser->cursor, input);
    }
}
