/* Drawing in rectangles. Everything is clipped, so a view need not care how small the screen is,
 * and all text is made visible. */
#pragma once

#include "ui/term/theme.h"
#include "util/error.h"
#include "util/number.h"

struct area {
    int y, x, height, width;
};

/* Each has an ASCII form. */
enum glyph {
    GLYPH_RULE,
    GLYPH_FULL,
    GLYPH_DARK,
    GLYPH_MEDIUM,
    GLYPH_LIGHT,
    GLYPH_GAP,
    GLYPH_BAR,
    GLYPH_SIDE,
    GLYPH_TICK,
    GLYPH_TOP_LEFT,
    GLYPH_TOP_RIGHT,
    GLYPH_BOTTOM_LEFT,
    GLYPH_BOTTOM_RIGHT,
    GLYPH_UP,
};

/* The dots of a cell of a graph. */
enum { DOTS_ACROSS = 2, DOTS_UP = 4 };

void canvas_set_theme(enum theme theme);
/* Whether blocks can be told apart by their styles alone. */
bool canvas_has_shades(void);
/* Begins a picture and gives the whole screen; canvas_end hands it to curses. */
struct area canvas_begin(void);
void canvas_end(void);
void canvas_free(void);

/* Each removes a part from the area and returns it. */
struct area cut_top(struct area *area, int height);
struct area cut_bottom(struct area *area, int height);
struct area cut_left(struct area *area, int width);
struct area cut_right(struct area *area, int width);
bool area_has(struct area area, int y, int x);
void area_clear(struct area area);

/* Each writes at the left of the area's first line, and removes what it covered from the area. */
void put_text(struct area *line, enum style style, const char *text);
void put_format(struct area *line, enum style style, const char *pattern, ...) PRINTF_LIKE(3, 4);
void put_spaces(struct area *line, enum style style, int count);
void put_glyphs(struct area *line, enum style style, enum glyph glyph, int count);
/* A cell filled from below, from 1 to 8 eighths. */
void put_level(struct area *line, enum style style, int eighths);
/* The low four bits are the left dots from the bottom up, and the high ones the right. */
void put_dots(struct area *line, enum style style, uint8_t dots);
/* A text that is too long is marked where it is cut. A path loses its start, since its end says
 * most. */
void put_cut(struct area *line, enum style style, const char *text);
void put_path(struct area *line, enum style style, const char *text);
/* A figure that is cut short would be a wrong one, so it comes whole with its name, or not at all.
 */
void put_figure(struct area *line, const char *name, enum style style, const char *figure);
/* The same as put_text, at the right. It comes whole or not at all. */
void put_right(struct area *line, enum style style, const char *text);
/* A bar as long as the share, from 0 to 1, of the line. */
void put_bar(struct area line, enum style style, double share);

/* These take whole lines from the top of the area. */
void draw_line(struct area *area, enum style style, const char *pattern, ...) PRINTF_LIKE(3, 4);
void draw_rule(struct area *area, const char *pattern, ...) PRINTF_LIKE(2, 3);
void draw_paragraph(struct area *area, enum style style, const char *text);
int paragraph_height(const char *text, int width);
/* In cells of the screen, once it is made visible. */
int shown_width(const char *text);
/* The longest end of the text that fits the width. */
const char *shown_tail(const char *text, int width);

/* A framed pane, with what is left of its first and last lines to write on. */
struct box {
    struct area top, inside, bottom;
};

struct box draw_box(struct area area, const char *title);
