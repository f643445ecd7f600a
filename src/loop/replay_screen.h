/* The screen of a replay: joins the player and the UI. */
#pragma once

#include "options.h"
#include "store/series.h"

bool replay_screen_run(const struct options *options, const struct series_request *files,
                       struct error *error);
