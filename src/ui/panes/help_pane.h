/* What the key ? shows: the keys, what the columns of the view mean, and how to read a graph. */
#pragma once

#include "ui/widgets/cursor.h"

/* The cursor scrolls it. */
void help_pane_draw(struct area area, struct cursor *cursor, const struct column_list *columns,
                    bool replay);
