/* The file that keeps the screen's choices. Each line is a long option without its dashes. It is
 * read and written in a worker, since a home directory can hang too. */
#pragma once

#include <limits.h>

#include "loop/dmonrc_lines.h"

/* Having no file is no trouble. */
void dmonrc_load(struct dmonrc *settings);
/* Comments stay, and a line that could not be used becomes one. `path` gets where it went. */
bool dmonrc_save(const struct dmonrc *settings, char path[PATH_MAX], struct error *error);
