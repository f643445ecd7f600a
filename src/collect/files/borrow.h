/* Looks at another program's file without opening it.
 *
 * No open is harmless. ext4, XFS and btrfs write out a file that was truncated and rewritten at its
 * next release, by anyone and only once, so a watcher's close takes that protection from the
 * writer. An open also breaks leases, wakes inotify's and fanotify's listeners, and on FUSE drops
 * the file's cache. A copy of the program's own descriptor shares its open file, so nothing is
 * opened or released. */
#pragma once

#include "collect/files/held_files.h"

/* A copy of the held descriptor, or -1 if none can be had without an effect. Its position and flags
 * are the program's, and so is its record of write errors: neither read, set nor sync it. */
int borrow_descriptor(const struct file_finder *finder, const struct held *held);
/* Sets the file's size, and what is cached if its descriptor can be borrowed. */
void borrow_and_measure(const struct file_finder *finder, const struct held *held,
                        struct file_row *row);
