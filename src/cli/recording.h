/* What `replay` and `report` share: a file, then names of its devices. */
#pragma once

#include "cli/options.h"
#include "formats/source.h"

/* Checks that a file is named, and selects the devices named after it. */
bool recording_arguments(struct options *options, struct source_options *source,
                         struct error *error);
