/* The screen of a replay: joins the player and the UI. */
#pragma once

#include "formats/read/series.h"
#include "options.h"

bool replay_screen_run(const struct options *options, const struct series_request *files,
                       struct error *error);
