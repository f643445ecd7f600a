/* The screen of a replay: joins the player and the UI. */
#pragma once

#include "cli/inputs.h"

void replay_screen_run(const struct options *options, struct inputs *inputs, struct error *error);
