/* What the key ? shows: what the columns of the view mean, the keys, and how to read a graph. */
#pragma once

#include "ui/widgets/cursor.h"

struct help {
    const struct column_list *columns;
    const struct key_help *meanings; /* in their place, unless it is NULL */
    bool replay;
};

/* The cursor scrolls it. */
void help_pane_draw(struct area area, struct cursor *cursor, const struct help *help);
