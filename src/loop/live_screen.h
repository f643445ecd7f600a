/* The live screen: joins the monitor, the probes and the UI. */
#pragma once

#include "cli/options.h"

void live_screen_run(const struct options *options, struct error *error);
