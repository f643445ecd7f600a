/* What a user can choose on the screen, and keep. It begins as the options and dmonrc have it. Keys
 * change it, and so what is shown, but never what is logged. */
#pragma once

#include "model/trends.h"
#include "ui/term/theme.h"
#include "views/views.h"

struct table_choices {
    struct column_list columns; /* empty for the view's own */
    struct ordering ordering;
};

struct ui_choices {
    uint32_t view;
    enum theme theme;
    enum span span;
    enum grouping grouping;
    struct selection selection;
    bool tree, discards, flushes, sizes, threads, idle_too, human, no_panes, other_graphs;
    struct table_choices tables[MOST_VIEWS];
};
