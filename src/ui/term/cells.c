#include "ui/term/cells.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

enum { MARKS = 2, SHORT_GAP = 8 };

/* A zeroed one is blank. */
struct cell {
    uint32_t code : 24, style : 7;
    uint32_t continues : 1; /* the wide character on its left */
    uint16_t marks[MARKS];  /* accents and the like */
};

static struct {
    struct cell *drawn, *shown;
    int height, width;
    uint32_t attributes[STYLES];
} cells;

void cells_free(void)
{
    free(cells.drawn);
    free(cells.shown);
    cells.drawn = cells.shown = NULL;
}

bool cells_set_theme(enum theme theme)
{
    cells_free();
    return theme_apply(theme, cells.attributes);
}

void cells_begin(int *height, int *width)
{
    const size_t count = (size_t)LINES * (size_t)COLS;
    if (cells.drawn == NULL || cells.height != LINES || cells.width != COLS) {
        cells_free();
        cells.drawn = memory_new(count, sizeof *cells.drawn);
        cells.shown = memory_new(count, sizeof *cells.shown);
        erase();
    }
    memset(cells.drawn, 0, count * sizeof *cells.drawn);
    *height = cells.height = LINES;
    *width = cells.width = COLS;
}

static void add_mark(struct cell *cell, uint32_t code)
{
    size_t used = 0;
    while (used < MARKS && cell->marks[used] != 0)
        used++;
    if (used < MARKS && code <= UINT16_MAX)
        cell->marks[used] = (uint16_t)code;
}

static bool has_background(enum style style)
{
    return style == STYLE_CHOSEN || style >= STYLE_ON_CURSOR;
}

void cells_put(int y, int x, uint32_t code, int width, enum style style)
{
    struct cell *cell = &cells.drawn[y * cells.width + x];
    if (width == 0) {
        if (x > 0)
            add_mark(cell - 1 - cell[-1].continues, code);
        return;
    }
    /* No half of a wide character may stay. */
    if (cell->continues)
        cell[-1] = (struct cell){0};
    if (x + width < cells.width && cell[width].continues)
        cell[width] = (struct cell){0};
    const bool is_blank = code == ' ' && !has_background(style);
    *cell = (struct cell){0};
    if (!is_blank)
        *cell = (struct cell){.code = code & 0xffffff, .style = style & 0x7f};
    if (width == 2)
        cell[1] = (struct cell){.continues = true};
}

static void send(int y, int x, const struct cell *cell)
{
    const attr_t attributes = cells.attributes[cell->style];
    const wchar_t text[] = {cell->code != 0 ? (wchar_t)cell->code : L' ', cell->marks[0],
                            cell->marks[1], L'\0'};
    cchar_t converted;
    setcchar(&converted, text, attributes & ~A_COLOR, (short)PAIR_NUMBER(attributes), NULL);
    mvadd_wchnstr(y, x, &converted, 1);
}

/* Changes of colour would be half of what is sent. So a blank goes in the style that is in force,
 * `pen`, and so do those in a short gap, which curses would write again rather than skip. */
static void send_line(int y, enum style *pen)
{
    const struct cell *line = &cells.drawn[(size_t)y * (size_t)cells.width];
    const struct cell *before = &cells.shown[(size_t)y * (size_t)cells.width];
    int sent = -SHORT_GAP - 1;
    for (int x = 0; x < cells.width; x++) {
        if (memcmp(&line[x], &before[x], sizeof *line) == 0 || line[x].continues)
            continue;
        const struct cell blank = {.style = *pen & 0x7f};
        for (int gap = x - sent <= SHORT_GAP ? sent + 1 : x; gap <= x; gap++)
            if (line[gap].code == 0 && !line[gap].continues)
                send(y, gap, &blank);
        sent = x;
        if (line[x].code == 0)
            continue;
        send(y, x, &line[x]);
        *pen = has_background(line[x].style) ? STYLE_PLAIN : line[x].style;
    }
}

void cells_end(void)
{
    enum style pen = STYLE_PLAIN;
    for (int y = 0; y < cells.height; y++)
        send_line(y, &pen);
    struct cell *const drawn = cells.drawn;
    cells.drawn = cells.shown;
    cells.shown = drawn;
    refresh();
}
