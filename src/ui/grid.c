#include "ui/grid.h"

#include "util/text.h"

/* Columns of priority 0 always stay, and ESSENTIAL ones are dropped one by one, from the right. A
 * later priority is shown whole or not at all. From YIELDS_TO_SUFFIX on it must leave room for the
 * suffix, and from YIELDS_TO_TEXTS on for each text's width, up to COMFORTABLE_TEXT. */
enum { ESSENTIAL = 1, YIELDS_TO_SUFFIX = 4, YIELDS_TO_TEXTS = 5, LEAST_PRIORITY = 9 };
enum { WIDEST_NAME = 24, COMFORTABLE_TEXT = 24, WHEEL_ROWS = 3 };

struct slot {
    const struct column *column;
    int width, wanted; /* the width starts as the least that will do */
    uint8_t priority;
    bool kept;
};

struct layout {
    struct slot slots[MAX_COLUMNS];
    size_t count;
    bool lacks_some; /* essential columns did not fit */
};

static const char *cell_text(const struct grid *grid, const struct column *column, const void *row,
                             int width, struct phrase *scratch)
{
    const char *own = grid->text != NULL ? grid->text(column, row) : NULL;
    if (own != NULL)
        return own;
    const char *text = column_show(column, row, (size_t)width, scratch);
    return column->unit == UNIT_TEXT && column_value(column, row).kind == VALUE_ABSENT ? "" : text;
}

static int indent_of(const struct grid *grid, const struct column *column,
                     const struct entry *entry)
{
    return column == grid->listing->indented ? (int)entry->depth : 0;
}

static int text_width_in(const struct grid *grid, const struct column *column, size_t row)
{
    struct phrase scratch;
    const struct entry *entry = &grid->listing->entries[row];
    return indent_of(grid, column, entry) +
           shown_width(cell_text(grid, column, entry->row, 0, &scratch));
}

static struct slot measure(const struct grid *grid, size_t index, size_t first, size_t end)
{
    const struct column *column = grid->listing->columns.at[index];
    struct slot slot = {column, .priority = grid->priorities != NULL ? grid->priorities[index]
                                                                     : column->priority};
    slot.width = slot.wanted = MAX(column->width, (int)strlen(column->title));
    if (column->unit != UNIT_TEXT)
        return slot;
    for (size_t row = first; row < end; row++) {
        const int width = text_width_in(grid, column, row);
        slot.wanted = MAX(slot.wanted, width);
    }
    if (grid->pins_last && end < grid->listing->count)
        slot.wanted = MAX(slot.wanted, text_width_in(grid, column, grid->listing->count - 1));
    if (column->priority == 0 && column->storage != STORE_DERIVED) /* the row's name is not cut */
        slot.width = MAX(slot.width, MIN(slot.wanted, WIDEST_NAME));
    return slot;
}

static int width_needed(const struct layout *layout, bool comfortably)
{
    int width = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const struct slot *slot = &layout->slots[i];
        const int comfortable = CLAMP(slot->wanted, slot->width, COMFORTABLE_TEXT);
        if (slot->kept)
            width += 1 + (comfortably ? comfortable : slot->width);
    }
    return width;
}

static void keep_group(struct layout *layout, uint8_t priority, bool kept)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->slots[i].priority == priority)
            layout->slots[i].kept = kept;
}

static void choose_slots(struct layout *layout, int width, int suffix_width)
{
    keep_group(layout, 0, true);
    keep_group(layout, ESSENTIAL, true);
    for (size_t i = layout->count; i-- > 1 && width_needed(layout, false) > width;)
        if (layout->slots[i].priority == ESSENTIAL) {
            layout->slots[i].kept = false;
            layout->lacks_some = true;
        }
    for (uint8_t priority = ESSENTIAL + 1; priority <= LEAST_PRIORITY && !layout->lacks_some;
         priority++) {
        const int room = priority >= YIELDS_TO_SUFFIX ? width - suffix_width : width;
        keep_group(layout, priority, true);
        if (width_needed(layout, priority >= YIELDS_TO_TEXTS) > room)
            keep_group(layout, priority, false);
    }
    size_t kept = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->slots[i].kept)
            layout->slots[kept++] = layout->slots[i];
    layout->count = kept;
}

static void lay_out(struct layout *layout, const struct grid *grid, int width, size_t first,
                    size_t end)
{
    layout->count = grid->listing->columns.count;
    layout->lacks_some = false;
    for (size_t i = 0; i < layout->count; i++)
        layout->slots[i] = measure(grid, i, first, end);
    choose_slots(layout, width, grid->suffix_width);
    int spare = width - width_needed(layout, false);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < layout->count && spare > 0; i++)
            if (layout->slots[i].width < layout->slots[i].wanted) {
                layout->slots[i].width++;
                spare--;
                grew = true;
            }
    }
    if (grid->shown == NULL)
        return;
    grid->shown->count = 0;
    for (size_t i = 0; i < layout->count; i++)
        columns_add(grid->shown, layout->slots[i].column);
}

/* The end of a long path says most. */
static const char *tail_of(const char *text, int width)
{
    while (shown_width(text) > width && *text != '\0')
        text += shown_width(text) - width > 8 ? 4 : 1;
    while (((uint8_t)*text & 0xc0) == 0x80)
        text++;
    return text;
}

static void put_cell(struct area *line, const struct slot *slot, enum style style, const char *text,
                     int indent)
{
    struct area cell = cut_left(line, 1 + slot->width);
    /* A number that has lost digits would be a wrong one. */
    if (slot->column->unit != UNIT_TEXT && cell.width <= slot->width)
        return;
    put_spaces(&cell, style,
               slot->column->unit == UNIT_TEXT ? 1 + indent : cell.width - (int)strlen(text));
    const bool is_path = text[0] == '/' || text_equal(slot->column->key, "path");
    if (is_path && shown_width(text) > cell.width) {
        put_text(&cell, style, "<");
        text = tail_of(text, cell.width);
    } else if (shown_width(text) > cell.width) { /* or sda12 could pass for sda1 */
        struct area mark = cut_right(&cell, 1);
        put_text(&mark, style, ">");
    }
    put_text(&cell, style, text);
    put_spaces(&cell, style, cell.width);
}

static void draw_heading(struct area line, const struct grid *grid, const struct layout *layout)
{
    struct area whole = line;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = layout->slots[i].column;
        put_cell(&line, &layout->slots[i],
                 column == grid->ordering.column ? STYLE_CHOSEN : STYLE_BOLD, column->title, 0);
    }
    if (layout->lacks_some) {
        struct area mark = cut_right(&whole, 1);
        put_text(&mark, STYLE_CHOSEN, ">");
    }
}

static void draw_row(struct area line, const struct grid *grid, const struct layout *layout,
                     size_t index)
{
    const struct entry *entry = &grid->listing->entries[index];
    const bool chosen = grid->cursor != NULL && !grid->hides_choice && grid->cursor->index == index;
    for (size_t i = 0; i < layout->count; i++) {
        const struct slot *slot = &layout->slots[i];
        struct phrase scratch;
        enum style style =
            grid->style != NULL ? grid->style(slot->column, entry->row) : STYLE_PLAIN;
        /* Only the texts are reversed, so that the figures keep their colour. */
        if (chosen && slot->column->unit == UNIT_TEXT && style != STYLE_ALARM)
            style = STYLE_CHOSEN;
        put_cell(&line, slot, style,
                 cell_text(grid, slot->column, entry->row, slot->width, &scratch),
                 indent_of(grid, slot->column, entry));
    }
    put_spaces(&line, STYLE_PLAIN, 1);
    if (grid->suffix != NULL)
        grid->suffix(line, entry->row, grid->context);
}

void grid_draw(struct area area, const struct grid *grid)
{
    struct cursor unused = {0};
    struct cursor *cursor = grid->cursor != NULL ? grid->cursor : &unused;
    const size_t count = grid->listing->count;
    const bool has_heading = area.height > 1 || count == 0;
    const struct area heading = cut_top(&area, has_heading ? 1 : 0);
    cursor->count = count;
    cursor->pinned = grid->pins_last && count > 0 && area.height > 1;
    const size_t scrolling = count - cursor->pinned;
    const size_t room = (size_t)area.height - cursor->pinned;
    if (!grid->hides_choice) { /* scroll no further than brings the chosen row into sight */
        const size_t least_top = cursor->index + 1 - MIN(room, cursor->index + 1);
        cursor->top = CLAMP(cursor->top, least_top, cursor->index);
    }
    cursor->top = MIN(cursor->top, scrolling - MIN(room, scrolling));
    const size_t end = MIN(cursor->top + room, scrolling);

    struct layout layout;
    lay_out(&layout, grid, area.width, cursor->top, end);
    draw_heading(heading, grid, &layout);
    cursor->rows =
        (struct area){area.y, area.x, (int)(end - cursor->top + cursor->pinned), area.width};
    for (size_t i = cursor->top; i < end; i++)
        draw_row(cut_top(&area, 1), grid, &layout, i);
    if (cursor->pinned)
        draw_row(cut_top(&area, 1), grid, &layout, count - 1);
}

static bool has_key(const struct listing *listing, size_t index, const struct column *column,
                    const char *key)
{
    struct phrase scratch;
    return text_equal(column_show(column, listing->entries[index].row, NUMBER_TEXT_MAX, &scratch),
                      key);
}

const void *cursor_follow(struct cursor *cursor, const struct listing *listing,
                          const struct column *key)
{
    struct phrase scratch;
    cursor->count = listing->count;
    if (listing->count == 0)
        return NULL;
    cursor->index = MIN(cursor->index, listing->count - 1);
    if (cursor->key[0] != '\0' && !has_key(listing, cursor->index, key, cursor->key)) {
        size_t found = 0;
        while (found < listing->count && !has_key(listing, found, key, cursor->key))
            found++;
        cursor->index = found < listing->count ? found : 0;
    }
    const void *row = listing->entries[cursor->index].row;
    text_copy(cursor->key, sizeof cursor->key, column_show(key, row, NUMBER_TEXT_MAX, &scratch));
    return row;
}

static bool move_within(size_t *index, const struct cursor *cursor, enum action action)
{
    const int64_t page = MAX(cursor->rows.height - 1, 1);
    const int64_t all = (int64_t)cursor->count;
    const struct {
        enum action action;
        int64_t rows;
    } moves[] = {{ACTION_UP, -1},
                 {ACTION_DOWN, 1},
                 {ACTION_PAGE_UP, -page},
                 {ACTION_PAGE_DOWN, page},
                 {ACTION_HOME, -all},
                 {ACTION_END, all},
                 {ACTION_WHEEL_UP, -WHEEL_ROWS},
                 {ACTION_WHEEL_DOWN, WHEEL_ROWS}};
    for (size_t i = 0; i < COUNT_OF(moves); i++)
        if (moves[i].action == action) {
            *index = (size_t)CLAMP((int64_t)*index + moves[i].rows, 0, all - 1);
            return true;
        }
    return false;
}

bool cursor_move(struct cursor *cursor, struct input_event input)
{
    const int row = input.y - cursor->rows.y;
    const bool clicked = input.action == ACTION_CLICK && row >= 0 && row < cursor->rows.height;
    if (clicked && cursor->pinned && row == cursor->rows.height - 1)
        cursor->index = cursor->count - 1;
    else if (clicked)
        cursor->index = cursor->top + (size_t)row;
    else if (!move_within(&cursor->index, cursor, input.action))
        return false;
    cursor->key[0] = '\0';
    return true;
}

bool cursor_scroll(struct cursor *cursor, struct input_event input)
{
    return move_within(&cursor->top, cursor, input.action);
}

bool ordering_change(struct ordering *ordering, const struct column_list *shown, enum action action)
{
    if (action == ACTION_REVERSE)
        ordering->reversed = !ordering->reversed;
    if (action != ACTION_SORT_NEXT && action != ACTION_SORT_PREVIOUS)
        return action == ACTION_REVERSE;
    /* The index after the last column stands for no sorting. */
    size_t at = 0;
    while (at < shown->count && shown->at[at] != ordering->column)
        at++;
    at = (at + (action == ACTION_SORT_NEXT ? 1 : shown->count)) % (shown->count + 1);
    ordering->column = at < shown->count ? shown->at[at] : NULL;
    return true;
}
