/* For `dmon probe like`: the load of one device, from a recording, a log or a paste. */
#pragma once

#include "cli/option_table.h"

/* Reads --input between --from and --to, and fills in the probe's load and its mix. */
bool probe_load_read(struct options *options, struct error *error);
