/* What `replay`, `report` and `why --input` share: files, and names of their devices. */
#pragma once

#include "cli/option_table.h"
#include "model/wanted_names.h"
#include "store/series.h"

struct inputs {
    const char **paths;
    struct series_request files;
    struct wanted_names wanted;
    bool is_recording;
};

/* Tells the files among the arguments from the names, and selects the devices of those. Free it
 * whether or not this succeeds. */
bool inputs_from_arguments(struct options *options, struct inputs *inputs, struct error *error);
/* For --input: one path, or with NULL the service's recording. Every argument names a device. */
bool inputs_from_path(struct options *options, const char *path, struct inputs *inputs,
                      struct error *error);
/* When all has been read: prints the warnings, and fails if a name has matched no device. */
bool inputs_conclude(const struct inputs *inputs, const struct series *series, struct error *error);
void inputs_free(struct inputs *inputs);
