/* Draws any table. Columns are dropped by priority as the width shrinks; texts take the rest. */
#pragma once

#include "model/listing.h"
#include "ui/canvas.h"
#include "ui/keys.h"

/* The chosen row of a table, which it follows when the order changes. */
struct cursor {
    size_t index, top, count;
    char key[512];    /* of the chosen row; "" to take whichever is at `index` */
    struct area rows; /* where they were drawn */
    size_t pinned;    /* 1 if the last row stays in sight */
};

struct grid {
    const struct listing *listing;
    const uint8_t *priorities; /* NULL: the columns' own */
    struct cursor *cursor;     /* NULL: from the first row, none chosen */
    bool hides_choice;         /* the cursor only scrolls */
    bool pins_last;
    struct ordering ordering;
    /* Each may be NULL. */
    enum style (*style)(const struct column *column, const void *row);
    const char *(*text)(const struct column *column, const void *row); /* NULL for the usual */
    void (*suffix)(struct area rest, const void *row, const void *context);
    const void *context;
    int suffix_width;
    struct column_list *shown; /* gets the columns that fitted */
};

void grid_draw(struct area area, const struct grid *grid);
/* Finds the chosen row again by its text in the key column. NULL in an empty table. */
const void *cursor_follow(struct cursor *cursor, const struct listing *listing,
                          const struct column *key);
/* False if the input is no movement. */
bool cursor_move(struct cursor *cursor, struct input_event input);
/* For a cursor that only scrolls. */
bool cursor_scroll(struct cursor *cursor, struct input_event input);
/* For the keys that choose and reverse the sort column. False for any other. */
bool ordering_change(struct ordering *ordering, const struct column_list *shown,
                     enum action action);
