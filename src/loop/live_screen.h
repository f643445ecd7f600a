/* The live screen: joins the monitor, the probes and the UI. */
#pragma once

#include "options.h"

bool live_screen_run(const struct options *options, struct error *error);
