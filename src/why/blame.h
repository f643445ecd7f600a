/* Gives each wait of one sample, on one device, to one cause. The device's own doing comes first,
 * then the harm that others do, and what is left is the program's own way of asking. */
#pragma once

#include "model/tables/cgroups.h"
#include "why/account.h"
#include "why/device_model.h"
#include "why/focus.h"
#include "why/kinds.h"

/* What one party lost to one cause. */
struct loss {
    enum kind kind;
    const struct party *victim;
    double threads;
    double ms, usual_ms;  /* its requests take so long, and so long alone or before; or unknown */
    const double *caused; /* for each party, its part of `threads`; NULL if nobody is to blame */
    bool is_by_lock;
    const struct cgroup_row *cramped; /* whose limit on memory makes it thrash; or NULL */
};

struct blame {
    const struct parties *parties;
    const struct device_model *model;
    const struct model_reading *reading;
    const struct focus *focus; /* only its waits are judged */
    bool judges_unnamed;       /* those too, since the focus may be among them */
    struct accounts *accounts; /* is told of the harm; may be NULL */
    void (*take)(void *context, const struct loss *loss);
    void *context;
};

void blame_device(const struct blame *blame);
/* The part of its party's loss that is the member's; 0 if it is outside the focus. */
double blame_part_of(const struct blame *blame, const struct member *member);
