/* A line of UTF-8 text, edited as in a shell. */
#pragma once

#include <limits.h>

#include "ui/term/keys.h"

/* A zeroed one is empty. */
struct line_editor {
    char text[PATH_MAX];
    size_t at;             /* the cursor, in bytes */
    char killed[PATH_MAX]; /* what was last erased by the word or more */
};

void line_editor_set(struct line_editor *editor, const char *text);
/* False if the input is not for it. */
bool line_editor_take(struct line_editor *editor, struct input_event input);
/* Scrolled so that the cursor shows. */
void line_editor_draw(const struct line_editor *editor, struct area line);
