/* How much of a file is in the page cache. Measuring changes nothing, not even the time of
 * the last access or the descriptor's flags. */
#pragma once

#include <sys/stat.h>

#include "model/tables/files.h"

#define ZFS_SUPER_MAGIC 0x2fc12fc1

/* Sets the size, what is cached, what has yet to reach the disk, and with `with_map` the map. What
 * cannot be seen stays unknown, and on ZFS `concealed` says so. */
void residency_measure(int fd, const struct stat *status, bool with_map, struct file_row *row);
/* Writes out the dirty pages of a range and drops it, for everyone. A length of 0 is all of it.
 * Mapped pages stay. On failure, errno says why. */
bool residency_evict(int fd, uint64_t offset, uint64_t length);
