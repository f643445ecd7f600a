/* The screen of a replay: joins the player and the UI. */
#pragma once

#include "cli/inputs.h"

void theatre_run(const struct options *options, struct recording *recording, struct error *error);
