/* The names that a user gave with a file. A file cannot be asked beforehand what it holds, so they
 * are looked for as its frames go by. */
#pragma once

#include "model/selection.h"

/* A zeroed one wants nothing. */
struct wanted_names {
    struct selection *selection;
    struct name_map names;
    size_t missing;
    bool saw_device, selects_device;
};

void wanted_names_add(struct wanted_names *wanted, const char *name);
/* A path that is found as a label selects the devices under it too, as it does live. */
void wanted_names_take(struct wanted_names *wanted, const struct frame *frame);
/* False if a name has matched no row. */
bool wanted_names_check(const struct wanted_names *wanted, struct error *error);
/* False if the selection has left out every device, which must not pass for an all-clear. */
bool wanted_names_check_selection(const struct wanted_names *wanted, struct error *error);
void wanted_names_free(struct wanted_names *wanted);
