/* What the bundle carries for a host that lacks it. Nothing here stays in the environment, which a
 * command under `run` inherits. */
#pragma once

#include "util/base.h"

/* Keeps the C library from loading the host's modules, which were built for another version. */
void bundle_begin(void);
/* Calls `attempt` with the variable set to that directory of the bundle. False, without a call, if
 * dmon does not run from one. */
bool bundle_try(const char *variable, const char *directory, bool (*attempt)(void));
/* The same in a bundle. An installed dmon makes the call as it is. */
bool bundle_call(const char *variable, const char *directory, bool (*call)(void));
