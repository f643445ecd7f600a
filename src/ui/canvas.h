/* Drawing in rectangles. Everything is clipped, so a view need not care how small the screen is,
 * and all text is made visible. */
#pragma once

#include "util/error.h"
#include "util/number.h"

struct area {
    int y, x, height, width;
};

/* Colours that can be read on a light background too. */
enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_CHOSEN,
    STYLE_CALM,
    STYLE_WARM,
    STYLE_HOT,
    STYLE_COOL,
    STYLE_ALARM
};

enum glyph { GLYPH_RULE, GLYPH_FULL, GLYPH_DARK, GLYPH_MEDIUM, GLYPH_LIGHT, GLYPH_GAP };

void canvas_init(void);
/* Begins a picture and gives the whole screen; canvas_end hands it to curses. */
struct area canvas_begin(void);
void canvas_end(void);

/* Each removes a part from the area and returns it. */
struct area cut_top(struct area *area, int height);
struct area cut_bottom(struct area *area, int height);
struct area cut_left(struct area *area, int width);
struct area cut_right(struct area *area, int width);

/* Each writes at the left of the area's first line, and removes what it covered from the area. */
void put_text(struct area *line, enum style style, const char *text);
void put_format(struct area *line, enum style style, const char *pattern, ...) PRINTF_LIKE(3, 4);
void put_spaces(struct area *line, enum style style, int count);
void put_glyphs(struct area *line, enum style style, enum glyph glyph, int count);
/* A cell filled from below, from 1 to 8 eighths. */
void put_level(struct area *line, enum style style, int eighths);
/* A bar as long as the share, from 0 to 1, of the line. */
void put_bar(struct area line, enum style style, double share);

/* These take whole lines from the top of the area. */
void draw_line(struct area *area, enum style style, const char *pattern, ...) PRINTF_LIKE(3, 4);
void draw_rule(struct area *area, const char *pattern, ...) PRINTF_LIKE(2, 3);
void draw_paragraph(struct area *area, enum style style, const char *text);
int paragraph_height(const char *text, int width);
/* In cells of the screen, once it is made visible. */
int shown_width(const char *text);
