/* Questions about one device or path. Each can block on a hung disk, so each is asked in a worker
 * and gives up after a moment. `sysroot` may be NULL. */
#pragma once

#include <limits.h>

#include "model/details.h"
#include "model/selection.h"

/* Adds to the selection the device that a word names, or all the devices under a path. */
bool lookup_select(const char *sysroot, const char *argument, struct selection *selection,
                   struct error *error);
/* The kernel name of this machine's device with that kernel name or mapper name. */
bool lookup_device(const char *name, char device[DEVICE_NAME_MAX]);
void lookup_details(const char *sysroot, const char *device, struct device_details *details);
/* A safe target for a probe of the device: a writable directory on it, or else its node, or for NFS
 * "". */
void lookup_probe_target(const char *device, char target[PATH_MAX]);

/* Among the arguments, a path contains a '/' or is "."; any other word is a name. */
bool is_path_argument(const char *argument);
