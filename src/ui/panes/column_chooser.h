/* What the key C shows: every column of a table, to turn on or off and to move. */
#pragma once

#include "ui/widgets/cursor.h"

struct column_chooser {
    const struct schema *schema;
    const struct column_list *shown; /* those that fitted */
    struct column_list *chosen;      /* empty for the usual ones */
    struct cursor cursor;
};

void column_chooser_draw(struct column_chooser *chooser, struct area area);
bool column_chooser_take(struct column_chooser *chooser, struct input_event input);
