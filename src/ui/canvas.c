#include "ui/canvas.h"

#include <curses.h>
#include <langinfo.h>
#include <wchar.h>

#include "util/text.h"

static struct {
    bool unicode;
    attr_t styles[STYLE_ALARM + 1];
    struct buf visible, wrapped;
} canvas;

void canvas_init(void)
{
    static const short colours[] = {[STYLE_CALM] = COLOR_GREEN,
                                    [STYLE_WARM] = COLOR_MAGENTA,
                                    [STYLE_HOT] = COLOR_RED,
                                    [STYLE_COOL] = COLOR_CYAN,
                                    [STYLE_ALARM] = COLOR_RED};
    canvas.unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
    canvas.styles[STYLE_BOLD] = canvas.styles[STYLE_HOT] = canvas.styles[STYLE_ALARM] = A_BOLD;
    canvas.styles[STYLE_CHOSEN] = A_REVERSE;
    for (int style = STYLE_CALM; style <= STYLE_ALARM; style++)
        if (COLORS >= 8 && init_pair((short)style, colours[style], -1) == OK)
            canvas.styles[style] |= COLOR_PAIR(style);
}

struct area canvas_begin(void)
{
    erase();
    return (struct area){0, 0, LINES, COLS};
}

void canvas_end(void)
{
    refresh();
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

/* Gives the next character as this terminal can show it, and its width. */
static int next_character(const char **at, wchar_t *character)
{
    uint32_t code = 0;
    const size_t length = utf8_decode(*at, &code);
    *at += MAX(length, 1);
    *character = (wchar_t)code;
    if (code < 0x80)
        return 1;
    const int width = canvas.unicode ? wcwidth(*character) : -1;
    if (width >= 0)
        return width;
    *character = L'?';
    return 1;
}

static const char *made_visible(const char *text)
{
    canvas.visible.length = 0;
    text_add_visible(&canvas.visible, text);
    return buf_text(&canvas.visible);
}

int shown_width(const char *text)
{
    int width = 0;
    wchar_t character = 0;
    for (const char *at = made_visible(text); *at != '\0';)
        width += next_character(&at, &character);
    return width;
}

/* Whole cells go straight into the window, which costs far less than adding each character. */
static void put_cell(struct area *line, enum style style, wchar_t character, int width, int count)
{
    cchar_t cell;
    const struct area part = cut_left(line, width * count);
    const attr_t attributes = canvas.styles[style];
    if (part.height <= 0 || width == 0 || part.width < width ||
        (character == L' ' && style != STYLE_CHOSEN))
        return;
    setcchar(&cell, (wchar_t[]){character, L'\0'}, attributes & ~A_COLOR,
             (short)PAIR_NUMBER(attributes), NULL);
    if (count > 1)
        mvhline_set(part.y, part.x, &cell, part.width);
    else
        mvadd_wchnstr(part.y, part.x, &cell, 1);
}

void put_text(struct area *line, enum style style, const char *text)
{
    wchar_t character = 0;
    for (const char *at = made_visible(text); *at != '\0' && line->width > 0;) {
        const int width = next_character(&at, &character);
        put_cell(line, style, character, width, 1);
    }
}

void put_spaces(struct area *line, enum style style, int count)
{
    put_cell(line, style, L' ', 1, count);
}

void put_glyphs(struct area *line, enum style style, enum glyph glyph, int count)
{
    const wchar_t *glyphs = canvas.unicode ? L"\u2500\u2588\u2593\u2592\u2591\u250a" : L"-#*+.|";
    put_cell(line, style, glyphs[glyph], 1, count);
}

void put_level(struct area *line, enum style style, int eighths)
{
    const wchar_t *levels =
        canvas.unicode ? L"\u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588" : L"..::::##";
    put_cell(line, style, levels[CLAMP(eighths, 1, 8) - 1], 1, 1);
}

void put_bar(struct area line, enum style style, double share)
{
    if (share > 0)
        put_cell(&line, style, canvas.unicode ? L'\u2587' : L'#', 1,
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
    put_text(&line, style, text);
}

void draw_rule(struct area *area, const char *pattern, ...)
{
    char text[1024];
    struct area line = cut_top(area, 1);
    FORMAT_ARGUMENTS(text, pattern);
    put_glyphs(&line, STYLE_PLAIN, GLYPH_RULE, 1);
    put_format(&line, STYLE_BOLD, " %s ", text);
    put_glyphs(&line, STYLE_PLAIN, GLYPH_RULE, line.width);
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
