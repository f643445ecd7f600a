/* Where an output goes. dmon often runs as root and writes into directories that others can write
 * to, so the path is walked by hand, and a symlink is followed only if root or this user made it.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "util/buf.h"
#include "util/error.h"

/* For files that may hold the names of processes. */
#define MODE_PRIVATE 0640
#define MODE_PUBLIC 0644

struct safe_path {
    int directory;
    char name[NAME_MAX + 1];
    bool kernel_link; /* the name is one of /proc's links, as behind /dev/stdout */
};

bool safe_path_find(struct safe_path *where, const char *path, struct error *error);
/* Walks any path, whoever made its symlinks, and tells of each name before it looks it up.
 * If the walk hangs, it does so in the last directory that it told of, or in what is mounted on
 * that name. */
typedef void directory_visitor(void *context, int directory, const char *name);
void safe_path_retrace(const char *path, directory_visitor *visit, void *context);
/* Returns a descriptor, or -1. `path` is for messages. */
int safe_path_open(const struct safe_path *where, const char *path, int flags, mode_t mode,
                   struct error *error);
void safe_path_close(struct safe_path *where);

/* Finds, opens and closes the path in one call. */
int output_open(const char *path, int flags, mode_t mode, struct error *error);
/* Replaces the contents of an output that is open for writing, and closes it. */
bool output_finish(int *fd, const char *path, const struct buf *contents, struct error *error);
/* Replaces the file so that a reader sees the old one or the new one, never a part. */
bool output_replace(const char *path, const struct buf *contents, mode_t mode, struct error *error);
