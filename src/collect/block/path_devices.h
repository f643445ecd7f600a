/* Which devices a path is on, also if its disk hangs. */
#pragma once

#include "collect/sysroot.h"
#include "util/buf.h"

/* Adds their names, separated by spaces: every member of its filesystem, and every layer's of an
 * overlay. If the path does not answer, they are those of the directory where it hangs, and a
 * warning says so. */
bool path_devices(const struct sysroot *root, const char *path, struct buf *devices,
                  struct error *error);
