/* The views, in the order of their keys. Each has a file here, and one in ui/screens/. */
#pragma once

#include "views/view.h"

#define EACH_VIEW(DO) \
    DO(disks) DO(cache) DO(procs) DO(probes) DO(files) DO(cgroups) DO(events) DO(waits)

enum { MOST_VIEWS = 9 };

extern const struct view *const views[];
extern const char *const view_names[]; /* and then NULL */
extern const size_t view_count;

size_t view_named(const char *name);
