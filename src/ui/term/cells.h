/* The picture as a grid of cells. Only those that differ from the last picture go to curses, whose
 * own comparison would cost more than all the drawing. */
#pragma once

#include "ui/term/theme.h"

/* The whole picture is sent anew. Returns what theme_apply does. */
bool cells_set_theme(enum theme theme);
/* Begins an empty picture of the terminal's size. */
void cells_begin(int *height, int *width);
/* The cells must be on the screen. A character of width 0 joins the one that ends before `x`. */
void cells_put(int y, int x, uint32_t code, int width, enum style style);
void cells_end(void);
void cells_free(void);
