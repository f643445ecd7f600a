/* Answers --help, --version and the --list options. */
#pragma once

#include "options.h"

bool options_inform(const struct options *options, struct error *error);
