/* Paths from the parts that the tracing programs have gathered. */
#pragma once

#include "collect/trace/device_stats.h"
#include "collect/trace/shared.h"

/* With a slash before each part, and "..." first if they do not reach the root. */
void paths_join(const struct path_parts *parts, struct buf *out);

enum path_kind { PATH_OWN, PATH_FOREIGN, PATH_LEADS_NOWHERE };
/* Adds the file's path as dmon's mounts show it, or else as those of the process do, or else as
 * DEVICE:PATH. `device` may be NULL. */
enum path_kind paths_name_file(struct all_device_stats *devices, const struct file_name *file,
                               int32_t pid, const char *device, struct buf *out);
