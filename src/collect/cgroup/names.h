/* The names by which people know services, containers and pods. No daemon is asked. */
#pragma once

#include "collect/sysroot.h"

enum { CGROUP_NAME_MAX = 256 };

/* From its path alone. True if the files of a container's runtime may have a better one. */
bool cgroup_name_by_path(const char *path, char name[CGROUP_NAME_MAX]);
/* From those files, which are on a disk, so it can block. False if they have none. */
bool cgroup_name_by_files(const struct sysroot *root, const char *path, char name[CGROUP_NAME_MAX]);
