#include "ui/widgets/cursor.h"

#include "util/text.h"

enum { WHEEL_ROWS = 3 };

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

size_t cursor_fit(struct cursor *cursor, struct area area, bool keeps_choice_in_sight)
{
    const size_t scrolling = cursor->count - cursor->pinned;
    const size_t room = (size_t)area.height - cursor->pinned;
    if (keeps_choice_in_sight) {
        const size_t least_top = cursor->index + 1 - MIN(room, cursor->index + 1);
        cursor->top = CLAMP(cursor->top, least_top, cursor->index);
    }
    cursor->top = MIN(cursor->top, scrolling - MIN(room, scrolling));
    const size_t end = MIN(cursor->top + room, scrolling);
    cursor->rows = cut_top(&area, (int)(end - cursor->top + cursor->pinned));
    return end;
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
    const bool clicked = input.action == ACTION_CLICK && area_has(cursor->rows, input.y, input.x);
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
