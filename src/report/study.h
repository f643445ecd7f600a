/* What --sizing and --versus need of one device, beyond a summary's sums. Its size is bounded. */
#pragma once

#include "model/load_summary.h"
#include "util/name_map.h"
#include "why/device_model.h"
#include "why/device_users.h"
#include "why/focus.h"
#include "why/load.h"

struct study {
    struct load load;
    struct load_summary demand; /* of the device, or of the focus on it */
    struct device_model model;
    struct model_reading whole; /* only its cells, which are of the whole period */
    struct name_map programs;   /* the KiB that each has moved */
    double held_s;              /* for which the device may have held the load back */
};

/* It had been idle for so long. */
struct study *study_new(double idle_s);
/* `users` must have begun the row's frame. */
void study_take(struct study *study, struct device_users *users, const struct disk_row *row,
                const struct focus *focus);
void study_free(struct study *study);
