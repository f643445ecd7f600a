/* What each style looks like. Colour never carries a meaning alone, so the plain theme loses none.
 */
#pragma once

#include "util/base.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_FRAME,
    STYLE_KEY,
    STYLE_CHOSEN,
    STYLE_READ,
    STYLE_WRITE,
    STYLE_CALM,
    STYLE_WARM,
    STYLE_HOT,
    STYLE_COOL,
    STYLE_ALARM,
    /* More colours, for figures that are stacked. */
    STYLE_LIME,
    STYLE_SKY,
    STYLE_MAGENTA,
    STYLE_BROWN,
    STYLE_TEAL,
    STYLE_SALMON,
    STYLE_PINK,
    STYLE_OLIVE,
    STYLE_ICE,
    STYLE_INDIGO,
    /* Each has a twin so much further on, for the row that is chosen. */
    STYLE_ON_CURSOR,
    STYLES = 2 * STYLE_ON_CURSOR
};

enum theme { THEME_DARK, THEME_LIGHT, THEME_PLAIN, THEMES };

extern const char *const theme_words[]; /* and then NULL */

static inline enum style style_if_chosen(enum style style, bool chosen)
{
    return chosen ? style + STYLE_ON_CURSOR : style;
}

/* The one that suits the terminal, as far as its environment tells. */
enum theme theme_of_terminal(void);
/* Sets up curses' colours, and gives its attributes for each style. Returns whether each has a
 * colour of its own. */
bool theme_apply(enum theme theme, uint32_t attributes[STYLES]);
