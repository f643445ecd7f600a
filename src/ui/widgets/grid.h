/* Draws any table. Columns are dropped by priority as the width shrinks; texts take the rest. */
#pragma once

#include "ui/widgets/cursor.h"

/* Columns of these two priorities come after those of 3, and each is shown if it fits. */
enum { PRIORITY_TIMELY = UINT8_MAX - 1, PRIORITY_HANDY = UINT8_MAX, REMEMBERED_TEXTS = 12 };

/* How a table was last drawn. A zeroed one is ready. */
struct grid_memory {
    struct column_list shown; /* the columns that fitted */
    struct area heading;
    int16_t ends[MAX_COLUMNS]; /* of each of them on the screen */
    /* A text's column only grows, so that the others stay where they are. */
    struct {
        const struct column *column;
        int width;
    } widest[REMEMBERED_TEXTS];
};

struct grid {
    const struct listing *listing;
    const uint8_t *priorities; /* NULL: the columns' own */
    struct cursor *cursor;     /* NULL: from the first row, none chosen */
    bool hides_choice;         /* the cursor only scrolls */
    bool pins_last, stays_at_top;
    struct ordering ordering;
    /* Each may be NULL. */
    enum style (*style)(const struct column *column, const void *row);
    const char *(*text)(const struct column *column, const void *row); /* NULL for the usual */
    const char *(*group)(const struct column *column); /* for a line above the headings */
    void (*suffix)(struct area rest, const void *row, bool chosen, const void *context);
    const void *context;
    const char *suffix_title;
    int suffix_width;
    struct grid_memory *memory;
};

/* What a table keeps from one picture to the next. A zeroed one is ready. */
struct table_pane {
    struct listing listing;
    bool has_moved; /* until then, the first or the busiest row is the chosen one */
    uint8_t priorities[MAX_COLUMNS];
    const char *(*text)(const struct column *column, const void *row); /* as a grid's */
    struct grid_memory memory;
    struct cursor cursor;
};

void grid_draw(struct area area, const struct grid *grid);
/* For the keys and the clicks that choose and reverse the sort column. False for any other. */
bool ordering_change(struct ordering *ordering, const struct grid_memory *memory,
                     struct input_event input);
