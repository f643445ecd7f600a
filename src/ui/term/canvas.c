#include "ui/term/canvas.h"

#include <langinfo.h>
#include <stdlib.h>
#include <wchar.h>

#include "ui/term/cells.h"
#include "util/text.h"

enum { BRAILLE = 0x2800 };

// clang-format off
static const struct {
    uint32_t unicode, ascii;
} glyphs[] = {
    [GLYPH_RULE] = {0x2500, '-'}, [GLYPH_FULL] = {0x2588, '#'}, [GLYPH_DARK] = {0x2593, '*'},
    [GLYPH_MEDIUM] = {0x2592, '+'}, [GLYPH_LIGHT] = {0x2591, '.'}, [GLYPH_GAP] = {0x250a, '|'},
    [GLYPH_BAR] = {0x2587, '#'}, [GLYPH_SIDE] = {0x2502, '|'}, [GLYPH_TICK] = {0x2524, '+'},
    [GLYPH_TOP_LEFT] = {0x250c, '+'}, [GLYPH_TOP_RIGHT] = {0x2510, '+'},
    [GLYPH_BOTTOM_LEFT] = {0x2514, '+'}, [GLYPH_BOTTOM_RIGHT] = {0x2518, '+'},
    [GLYPH_UP] = {0x25b2, '^'},
};
// clang-format on

static struct {
    bool unicode, braille, shades;
    struct buf visible, wrapped;
} canvas;

void canvas_set_theme(enum theme theme)
{
    const char *terminal = text_or(getenv("TERM"), "");
    const bool is_console = text_equal(terminal, "linux") || text_after(terminal, "vt") != NULL;
    canvas.unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
    canvas.braille = canvas.unicode && !is_console; /* whose fonts lack it */
    canvas.shades = cells_set_theme(theme) && canvas.unicode;
}

bool canvas_has_shades(void)
{
    return canvas.shades;
}

struct area canvas_begin(void)
{
    struct area whole = {0};
    cells_begin(&whole.height, &whole.width);
    return whole;
}

void canvas_end(void)
{
    cells_end();
}

void canvas_free(void)
{
    cells_free();
    buf_free(&canvas.visible);
    buf_free(&canvas.wrapped);
}

struct area cut_top(struct area *area, int height)
{
    const struct area part = {area->y, area->x, CLAMP(height, 0, area->height), area->width};
    area->y += part.height;
    area->height -= part.height;
    return part;
}

struct area cut_bottom(struct area *area, int height)
{
    height = CLAMP(height, 0, area->height);
    area->height -= height;
    return (struct area){area->y + area->height, area->x, height, area->width};
}

struct area cut_left(struct area *area, int width)
{
    const struct area part = {area->y, area->x, area->height, CLAMP(width, 0, area->width)};
    area->x += part.width;
    area->width -= part.width;
    return part;
}

struct area cut_right(struct area *area, int width)
{
    width = CLAMP(width, 0, area->width);
    area->width -= width;
    return (struct area){area->y, area->x + area->width, area->height, width};
}

bool area_has(struct area area, int y, int x)
{
    return y >= area.y && y < area.y + area.height && x >= area.x && x < area.x + area.width;
}

void area_clear(struct area area)
{
    while (area.height > 0) {
        struct area line = cut_top(&area, 1);
        put_spaces(&line, STYLE_PLAIN, line.width);
    }
}

/* Gives the next character as this terminal can show it, and its width. */
static int next_character(const char **at, uint32_t *code)
{
    *code = (uint8_t)(*at)[0];
    const size_t length = *code < 0x80 ? 1 : utf8_decode(*at, code);
    *at += MAX(length, 1);
    if (*code < 0x80)
        return 1;
    const int width = canvas.unicode ? wcwidth((wchar_t)*code) : -1;
    if (width >= 0)
        return width;
    *code = '?';
    return 1;
}

static const char *made_visible(const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~')
        end++;
    if (*end == '\0')
        return text;
    canvas.visible.length = 0;
    text_add_visible(&canvas.visible, text);
    return buf_text(&canvas.visible);
}

int shown_width(const char *text)
{
    int width = 0;
    uint32_t code = 0;
    for (const char *at = made_visible(text); *at != '\0';)
        width += next_character(&at, &code);
    return width;
}

const char *shown_tail(const char *text, int width)
{
    for (int excess = shown_width(text) - width; excess > 0 && *text != '\0';) {
        char first[8] = "";
        uint32_t code = 0;
        const size_t length = utf8_decode(text, &code);
        memcpy(first, text, MAX(length, 1));
        text += MAX(length, 1);
        excess -= shown_width(first);
    }
    return text;
}

static void put_cells(struct area *line, enum style style, uint32_t code, int width, int count)
{
    for (; count > 0 && line->width >= width; count--) {
        if (line->height > 0)
            cells_put(line->y, line->x, code, width, style);
        cut_left(line, width);
    }
    if (count > 0)
        cut_left(line, line->width);
}

void put_text(struct area *line, enum style style, const char *text)
{
    uint32_t code = 0;
    for (const char *at = made_visible(text); *at != '\0' && line->width > 0;) {
        const int width = next_character(&at, &code);
        put_cells(line, style, code, width, 1);
    }
}

void put_spaces(struct area *line, enum style style, int count)
{
    put_cells(line, style, ' ', 1, count);
}

void put_glyphs(struct area *line, enum style style, enum glyph glyph, int count)
{
    put_cells(line, style, canvas.unicode ? glyphs[glyph].unicode : glyphs[glyph].ascii, 1, count);
}

void put_level(struct area *line, enum style style, int eighths)
{
    const int level = CLAMP(eighths, 1, 8) - 1;
    put_cells(line, style, canvas.unicode ? 0x2581 + level : "..::::##"[level], 1, 1);
}

static uint32_t braille_of(uint8_t dots)
{
    static const uint8_t bits[] = {0x40, 0x04, 0x02, 0x01, 0x80, 0x20, 0x10, 0x08};
    uint32_t code = BRAILLE;
    for (size_t i = 0; i < COUNT_OF(bits); i++)
        code |= (dots >> i & 1) != 0 ? bits[i] : 0;
    return code;
}

void put_dots(struct area *line, enum style style, uint8_t dots)
{
    const uint8_t heights = (dots | dots >> DOTS_UP) & 0xf;
    put_cells(line, style,
              canvas.braille ? braille_of(dots) : (uint32_t) " _-.-:-|\"::|\"|||"[heights], 1, 1);
}

void put_cut(struct area *line, enum style style, const char *text)
{
    struct area mark = cut_right(line, shown_width(text) > line->width);
    put_text(line, style, text);
    put_text(&mark, style, ">");
}

void put_path(struct area *line, enum style style, const char *text)
{
    if (shown_width(text) > line->width)
        put_text(line, style, "<");
    put_text(line, style, shown_tail(text, line->width));
}

void put_figure(struct area *line, const char *name, enum style style, const char *figure)
{
    if (shown_width(name) + shown_width(figure) > line->width)
        return;
    put_text(line, STYLE_DIM, name);
    put_text(line, style, figure);
}

void put_right(struct area *line, enum style style, const char *text)
{
    const int width = shown_width(text);
    struct area end = cut_right(line, width <= line->width ? width : 0);
    put_text(&end, style, text);
}

void put_bar(struct area line, enum style style, double share)
{
    if (share > 0)
        put_glyphs(&line, style, GLYPH_BAR,
                   (int)max_known(1, rounded(min_known(share, 1) * line.width)));
}

#define FORMAT_ARGUMENTS(text, pattern) \
    do { \
        va_list arguments; \
        va_start(arguments, pattern); \
        text_vformat(text, sizeof(text), pattern, arguments); \
        va_end(arguments); \
    } while (0)

void put_format(struct area *line, enum style style, const char *pattern, ...)
{
    char text[1024];
    FORMAT_ARGUMENTS(text, pattern);
    put_text(line, style, text);
}

void draw_line(struct area *area, enum style style, const char *pattern, ...)
{
    char text[1024];
    struct area line = cut_top(area, 1);
    FORMAT_ARGUMENTS(text, pattern);
    put_spaces(&line, style, 1);
    put_cut(&line, style, text);
}

void draw_rule(struct area *area, const char *pattern, ...)
{
    char text[1024];
    struct area line = cut_top(area, 1);
    FORMAT_ARGUMENTS(text, pattern);
    put_glyphs(&line, STYLE_FRAME, GLYPH_RULE, 1);
    put_format(&line, STYLE_BOLD, " %s ", text);
    put_glyphs(&line, STYLE_FRAME, GLYPH_RULE, line.width);
}

static char *wrapped(const char *text, int width)
{
    canvas.wrapped.length = 0;
    if (text[0] != '\0')
        text_add_wrapped(&canvas.wrapped, text, (size_t)MAX(width - 1, 1), 0);
    return buf_text(&canvas.wrapped);
}

void draw_paragraph(struct area *area, enum style style, const char *text)
{
    for (char *line = wrapped(text, area->width), *end; (end = strchr(line, '\n')) != NULL;
         line = end + 1) {
        *end = '\0';
        draw_line(area, style, "%s", line);
    }
}

int paragraph_height(const char *text, int width)
{
    int height = 0;
    for (const char *at = wrapped(text, width); *at != '\0'; at++)
        height += *at == '\n';
    return height;
}

static struct area draw_edge(struct area line, enum glyph left, enum glyph right)
{
    struct area corner = cut_right(&line, 1);
    put_glyphs(&corner, STYLE_FRAME, right, 1);
    put_glyphs(&line, STYLE_FRAME, left, 1);
    struct area rule = line;
    put_glyphs(&rule, STYLE_FRAME, GLYPH_RULE, rule.width);
    return line;
}

struct box draw_box(struct area area, const char *title)
{
    struct box box;
    box.top = draw_edge(cut_top(&area, 1), GLYPH_TOP_LEFT, GLYPH_TOP_RIGHT);
    box.bottom = draw_edge(cut_bottom(&area, 1), GLYPH_BOTTOM_LEFT, GLYPH_BOTTOM_RIGHT);
    struct area sides[2];
    sides[0] = cut_left(&area, 1);
    sides[1] = cut_right(&area, 1);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        while (sides[i].height > 0) {
            struct area cell = cut_top(&sides[i], 1);
            put_glyphs(&cell, STYLE_FRAME, GLYPH_SIDE, 1);
        }
    box.inside = area;
    put_spaces(&box.top, STYLE_PLAIN, 1);
    put_cut(&box.top, STYLE_BOLD, title);
    put_spaces(&box.top, STYLE_PLAIN, title[0] != '\0');
    return box;
}
