/* Keeps an output that replaces a file from destroying what dmon has recorded. */
#pragma once

#include "util/error.h"

/* False if the file is a log, a capture or a probe's CSV, or a dmon is logging to it. It can block
 * on the file's disk. */
bool overwrite_check(const char *path, struct error *error);
