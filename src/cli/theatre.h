/* The screen of a replay: joins the player and the UI. */
#pragma once

#include "cli/options.h"
#include "formats/source.h"

void theatre_run(const struct options *options, struct source_options source, struct error *error);
