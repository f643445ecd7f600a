/* --prometheus: keeps a text file of metrics current. */
#pragma once

#include "model/probe_result.h"

/* Replaces the file once, and gives up if its disk hangs. */
bool metrics_write_probe(const char *path, const struct probe_result *result, struct error *error);
