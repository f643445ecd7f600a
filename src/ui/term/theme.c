#include "ui/term/theme.h"

#include <curses.h>
#include <stdlib.h>

#include "util/text.h"

const char *const theme_words[] = {"dark", "light", "plain", NULL};

enum { USUAL = -1 }; /* the terminal's own colour */

/* The background stays the terminal's, so even the dark theme's colours can be read on white. */
// clang-format off
static const struct look {
    short of_256[THEME_PLAIN], of_8;
    attr_t attributes;
} looks[STYLE_ON_CURSOR] = {
    [STYLE_PLAIN]  = {{USUAL, USUAL}, USUAL, A_NORMAL},
    [STYLE_BOLD]   = {{USUAL, USUAL}, USUAL, A_BOLD},
    [STYLE_DIM]    = {{244, 244}, USUAL, A_NORMAL},
    [STYLE_FRAME]  = {{240, 249}, USUAL, A_NORMAL},
    [STYLE_KEY]    = {{74, 25}, COLOR_CYAN, A_BOLD},
    [STYLE_CHOSEN] = {{74, 25}, USUAL, A_REVERSE},
    [STYLE_READ]   = {{39, 26}, COLOR_CYAN, A_NORMAL},
    [STYLE_WRITE]  = {{208, 166}, COLOR_MAGENTA, A_NORMAL},
    [STYLE_CALM]   = {{71, 28}, COLOR_GREEN, A_NORMAL},
    [STYLE_WARM]   = {{178, 136}, COLOR_MAGENTA, A_NORMAL},
    [STYLE_HOT]    = {{203, 160}, COLOR_RED, A_BOLD},
    [STYLE_COOL]   = {{141, 91}, COLOR_CYAN, A_NORMAL},
    [STYLE_ALARM]  = {{203, 160}, COLOR_RED, A_BOLD},
    [STYLE_LIME]   = {{150, 106}, COLOR_GREEN, A_NORMAL},
    [STYLE_SKY]    = {{117, 38}, COLOR_CYAN, A_NORMAL},
    [STYLE_MAGENTA] = {{170, 127}, COLOR_MAGENTA, A_NORMAL},
    [STYLE_BROWN]  = {{137, 94}, COLOR_YELLOW, A_NORMAL},
    [STYLE_TEAL]   = {{37, 30}, COLOR_CYAN, A_NORMAL},
    [STYLE_SALMON] = {{216, 173}, COLOR_MAGENTA, A_NORMAL},
    [STYLE_PINK]   = {{211, 168}, COLOR_RED, A_NORMAL},
    [STYLE_OLIVE]  = {{142, 100}, COLOR_YELLOW, A_NORMAL},
    [STYLE_ICE]    = {{152, 67}, COLOR_CYAN, A_NORMAL},
    [STYLE_INDIGO] = {{63, 57}, COLOR_BLUE, A_NORMAL},
};
// clang-format on

static const struct {
    short text, background;
} cursor_of_256[THEME_PLAIN] = {{255, 237}, {232, 254}};

/* Konsole, rxvt and iTerm2 set COLORFGBG, whose last number is the background's. */
enum theme theme_of_terminal(void)
{
    const char *background = strrchr(text_or(getenv("COLORFGBG"), ""), ';');
    return background != NULL && text_has_word(";7 ;15", ' ', background) ? THEME_LIGHT
                                                                          : THEME_DARK;
}

static attr_t pair_of(int style, short colour, short background)
{
    const bool is_usual = colour == USUAL && background == USUAL;
    if (is_usual || init_pair((short)(style + 1), colour, background) != OK)
        return A_NORMAL;
    return COLOR_PAIR(style + 1);
}

static void apply_256(enum theme theme, int style, uint32_t attributes[STYLES])
{
    const struct look *look = &looks[style];
    const int twin = style + STYLE_ON_CURSOR;
    const short colour = look->of_256[theme];
    short on_cursor = colour;
    if (colour == USUAL)
        on_cursor = cursor_of_256[theme].text;
    attributes[style] = look->attributes | pair_of(style, colour, USUAL);
    attributes[twin] = look->attributes | pair_of(twin, on_cursor, cursor_of_256[theme].background);
}

static void apply_few(bool has_colours, int style, uint32_t attributes[STYLES])
{
    const struct look *look = &looks[style];
    const bool is_quiet = style == STYLE_DIM || style == STYLE_FRAME;
    attributes[style] = is_quiet ? A_DIM : look->attributes;
    if (has_colours)
        attributes[style] |= pair_of(style, look->of_8, USUAL);
    attributes[style + STYLE_ON_CURSOR] = look->attributes | A_REVERSE;
}

/* Under NO_COLOR the colours were never started, so that COLORS is 0. */
bool theme_apply(enum theme theme, uint32_t attributes[STYLES])
{
    const int colours = theme == THEME_PLAIN ? 0 : COLORS;
    for (int style = 0; style < STYLE_ON_CURSOR; style++)
        if (colours == 256)
            apply_256(theme, style, attributes);
        else
            apply_few(colours >= 8, style, attributes);
    return colours == 256;
}
