#include "ui/widgets/grid.h"

#include "util/text.h"

/* Columns of priority 0 always stay, and ESSENTIAL ones are dropped one by one, from the right. A
 * later priority is shown whole or not at all. From AFTER_TIMELY on it must leave a little room for
 * the suffix; from LUXURY on, for all of it
 * and for each text's width up to COMFORTABLE_TEXT. */
enum { ESSENTIAL = 1, AFTER_TIMELY = 4, LUXURY = 5, LEAST_PRIORITY = 9 };
enum { WIDEST_NAME = 24, LEAST_SUFFIX = 11, COMFORTABLE_TEXT = 24 };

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
    const char *text = column_show_as(column, row, (size_t)width, grid->listing->speeds, scratch);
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

static int widest_so_far(struct grid_memory *memory, const struct column *column, int width)
{
    for (size_t i = 0; memory != NULL && i < REMEMBERED_TEXTS; i++)
        if (memory->widest[i].column == column || memory->widest[i].column == NULL) {
            memory->widest[i].column = column;
            memory->widest[i].width = MAX(memory->widest[i].width, width);
            return memory->widest[i].width;
        }
    return width;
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
    slot.wanted = widest_so_far(grid->memory, column, slot.wanted);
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

static void keep_each(struct layout *layout, uint8_t priority, int width)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->slots[i].priority == priority) {
            layout->slots[i].kept = true;
            layout->slots[i].kept = width_needed(layout, false) <= width;
        }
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
        const int kept_free = priority >= LUXURY ? suffix_width : MIN(suffix_width, LEAST_SUFFIX);
        const int room = priority >= AFTER_TIMELY ? width - kept_free : width;
        if (priority == AFTER_TIMELY) {
            keep_each(layout, PRIORITY_TIMELY, room);
            keep_each(layout, PRIORITY_HANDY, room);
        }
        keep_group(layout, priority, true);
        if (width_needed(layout, priority >= LUXURY) > room)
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
    const int suffix_room =
        MIN(MAX(width - width_needed(layout, true), LEAST_SUFFIX), grid->suffix_width);
    int spare = width - suffix_room - width_needed(layout, false);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < layout->count && spare > 0; i++)
            if (layout->slots[i].width < layout->slots[i].wanted) {
                layout->slots[i].width++;
                spare--;
                grew = true;
            }
    }
}

static void remember(struct grid_memory *memory, const struct layout *layout, struct area heading)
{
    int x = heading.x;
    memory->heading = heading;
    memory->shown.count = 0;
    for (size_t i = 0; i < layout->count; i++) {
        x += 1 + layout->slots[i].width;
        memory->ends[i] = (int16_t)MIN(x, INT16_MAX);
        columns_add(&memory->shown, layout->slots[i].column);
    }
}

static void put_cell(struct area *line, const struct slot *slot, enum style style, const char *text,
                     int indent)
{
    struct area cell = cut_left(line, 1 + slot->width);
    cut_left(&cell, 1);
    if (slot->column->unit != UNIT_TEXT) {
        put_right(&cell, style, text);
        return;
    }
    cut_left(&cell, indent);
    if (text[0] == '/' || text_equal(slot->column->key, "path"))
        put_path(&cell, style, text);
    else
        put_cut(&cell, style, text); /* or sda12 could pass for sda1 */
}

static enum style heading_style(const struct grid *grid, const struct column *column)
{
    if (column == grid->ordering.column)
        return STYLE_CHOSEN;
    if (text_after(column->key, "read") != NULL && column->unit != UNIT_KIB)
        return STYLE_READ;
    return text_after(column->key, "write") != NULL ? STYLE_WRITE : STYLE_BOLD;
}

static void draw_heading(struct area line, const struct grid *grid, const struct layout *layout)
{
    struct area whole = line;
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = layout->slots[i].column;
        put_cell(&line, &layout->slots[i], heading_style(grid, column),
                 column_title(column, grid->listing->speeds), 0);
    }
    if (grid->suffix_title != NULL)
        put_figure(&line, "  ", STYLE_DIM, grid->suffix_title);
    if (layout->lacks_some)
        put_right(&whole, STYLE_CHOSEN, ">");
}

static void draw_group(struct area line, enum style style, const char *name)
{
    const int rest = line.width - shown_width(name) - 3;
    if (rest < 0)
        return;
    cut_left(&line, 1);
    put_glyphs(&line, STYLE_FRAME, GLYPH_RULE, rest / 2);
    put_format(&line, style == STYLE_CHOSEN ? STYLE_BOLD : style, " %s ", name);
    put_glyphs(&line, STYLE_FRAME, GLYPH_RULE, line.width);
}

static void draw_groups(struct area line, const struct grid *grid, const struct layout *layout)
{
    for (size_t i = 0; i < layout->count;) {
        const struct column *first = layout->slots[i].column;
        const char *name = text_or(grid->group(first), "");
        int width = 0;
        for (; i < layout->count &&
               text_equal(text_or(grid->group(layout->slots[i].column), ""), name);
             i++)
            width += 1 + layout->slots[i].width;
        const struct area part = cut_left(&line, width);
        if (name[0] != '\0')
            draw_group(part, heading_style(grid, first), name);
    }
}

static enum style cell_style(const struct grid *grid, const struct column *column, const void *row,
                             const char *text)
{
    const enum style style = grid->style != NULL ? grid->style(column, row) : STYLE_PLAIN;
    const bool is_nothing = column->unit != UNIT_TEXT && text[strspn(text, "0.-")] == '\0';
    return is_nothing ? STYLE_DIM : style;
}

static void draw_row(struct area line, const struct grid *grid, const struct layout *layout,
                     size_t index)
{
    const struct entry *entry = &grid->listing->entries[index];
    const bool chosen = grid->cursor != NULL && !grid->hides_choice && grid->cursor->index == index;
    struct area whole = line;
    if (chosen)
        put_spaces(&whole, STYLE_ON_CURSOR, whole.width);
    for (size_t i = 0; i < layout->count; i++) {
        const struct slot *slot = &layout->slots[i];
        struct phrase scratch;
        const char *text = cell_text(grid, slot->column, entry->row, slot->width, &scratch);
        put_cell(&line, slot,
                 style_if_chosen(cell_style(grid, slot->column, entry->row, text), chosen), text,
                 indent_of(grid, slot->column, entry));
    }
    cut_left(&line, 1);
    if (grid->suffix != NULL)
        grid->suffix(line, entry->row, chosen, grid->context);
}

void grid_draw(struct area area, const struct grid *grid)
{
    struct cursor unused = {0};
    struct cursor *cursor = grid->cursor != NULL ? grid->cursor : &unused;
    const size_t count = grid->listing->count;
    const struct area groups = cut_top(&area, grid->group != NULL && area.height > 2);
    const struct area heading = cut_top(&area, area.height > 1 || count == 0);
    cursor->count = count;
    cursor->pinned = grid->pins_last && count > 0 && area.height > 1;
    if (grid->stays_at_top)
        cursor->top = 0;
    const size_t end = cursor_fit(cursor, area, !grid->hides_choice && !grid->stays_at_top);

    struct layout layout;
    lay_out(&layout, grid, area.width, cursor->top, end);
    if (grid->memory != NULL)
        remember(grid->memory, &layout, heading);
    if (grid->group != NULL)
        draw_groups(groups, grid, &layout);
    draw_heading(heading, grid, &layout);
    for (size_t i = cursor->top; i < end; i++)
        draw_row(cut_top(&area, 1), grid, &layout, i);
    if (cursor->pinned)
        draw_row(cut_top(&area, 1), grid, &layout, count - 1);
}

static bool sort_by_click(struct ordering *ordering, const struct grid_memory *memory, int x)
{
    size_t at = 0;
    while (at < memory->shown.count && x >= memory->ends[at])
        at++;
    if (at == memory->shown.count)
        return false;
    const struct column *column = memory->shown.at[at];
    *ordering = (struct ordering){column, column == ordering->column && !ordering->reversed};
    return true;
}

bool ordering_change(struct ordering *ordering, const struct grid_memory *memory,
                     struct input_event input)
{
    const struct column_list *shown = &memory->shown;
    if (input.action == ACTION_CLICK)
        return area_has(memory->heading, input.y, input.x) &&
               sort_by_click(ordering, memory, input.x);
    if (input.action == ACTION_REVERSE)
        ordering->reversed = !ordering->reversed;
    if (input.action != ACTION_SORT_NEXT && input.action != ACTION_SORT_PREVIOUS)
        return input.action == ACTION_REVERSE;
    /* The index after the last column stands for no sorting. */
    size_t at = 0;
    while (at < shown->count && shown->at[at] != ordering->column)
        at++;
    at = (at + (input.action == ACTION_SORT_NEXT ? 1 : shown->count)) % (shown->count + 1);
    ordering->column = at < shown->count ? shown->at[at] : NULL;
    return true;
}
