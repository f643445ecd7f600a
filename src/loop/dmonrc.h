/* The file that keeps the screen's choices. Each line is a long option without its dashes. It is
 * read and written in a worker, since a home directory can hang too. */
#pragma once

#include <limits.h>

#include "ui/state/choices.h"

struct dmonrc {
    struct ui_choices *choices;
    int64_t interval_ns; /* 0 if it is not set */
    char trouble[900];   /* with the file or some of its lines; or "" */
};

/* Having no file is no trouble. */
void dmonrc_load(struct dmonrc *settings);
/* Comments stay, and a line that could not be used becomes one. `path` gets where it went. */
bool dmonrc_save(const struct dmonrc *settings, char path[PATH_MAX], struct error *error);
