/* The chosen row of a list, which it follows when the order changes, and how far it is scrolled. */
#pragma once

#include "model/listing.h"
#include "ui/term/keys.h"

/* A zeroed one is on the first row. */
struct cursor {
    size_t index, top, count;
    char key[512];    /* of the chosen row; "" to take whichever is at `index` */
    struct area rows; /* where they were drawn */
    size_t pinned;    /* 1 if the last row stays in sight */
};

/* Finds the chosen row again by its text in the key column. NULL in an empty table. */
const void *cursor_follow(struct cursor *cursor, const struct listing *listing,
                          const struct column *key);
/* Scrolls for drawing `count` rows in the area, and returns the end of those that show. */
size_t cursor_fit(struct cursor *cursor, struct area area, bool keeps_choice_in_sight);
/* False if the input is no movement. */
bool cursor_move(struct cursor *cursor, struct input_event input);
/* For a cursor that only scrolls. */
bool cursor_scroll(struct cursor *cursor, struct input_event input);
