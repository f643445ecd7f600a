/* Turns frames into findings: episodes of a fault, of trouble, or of harm that one program does to
 * another. It reads only what is logged or recorded, so it says the same live and in a replay. */
#pragma once

#include "model/selection.h"
#include "util/name_map.h"
#include "why/account.h"
#include "why/device_model.h"
#include "why/focus.h"
#include "why/headroom.h"
#include "why/worst_periods.h"

enum findings_wanted {
    FIND_PROBLEMS,    /* faults, trouble and harm */
    FIND_TROUBLE,     /* the first two, which are all that should raise an alert */
    FIND_EVERY_CAUSE, /* also the limits of loads that harm nobody */
};

/* A zeroed one is ready, once `most` is set. */
struct findings {
    size_t most;                       /* how many to keep */
    const struct selection *selection; /* only what is in its scope counts; may be NULL */
    enum findings_wanted wanted;
    bool keeps_latest; /* when `most` is reached, the oldest go; otherwise new ones are left out */
    bool lists_busy, keeps_worst;
    bool is_current; /* the latest frame is the present, so advice may name a process id */
    bool has_keys;   /* for the live screen, as root, so advice names keys and not commands */
    const struct focus *focus; /* may be NULL */
    bool judges_unnamed;       /* as a struct blame has it */
    struct accounts *accounts; /* are told what was found of their waits; may be NULL */
    struct headroom headroom;
    void (*on_end)(void *context, const struct finding *finding); /* may be NULL */
    void *context;

    struct finding *all; /* in the order they were confirmed */
    size_t count, capacity;
    uint64_t dropped; /* so many came before all[0], or were left out */
    /* With `keeps_worst`: the periods of load with the most waiting that are no findings. */
    struct finding worst[WORST_PERIODS];
    size_t worst_count;

    struct tracking *tracking;
};

/* The needs of the tables that the rules read, where a frame has them. */
uint64_t findings_tables(void);
void findings_take(struct findings *findings, const struct frame *frame);
/* Learns how the frame's devices behave, and looks for nothing. */
void findings_learn(struct findings *findings, const struct frame *frame);
/* Calls `visit` with what it has learnt of each device. */
typedef void baseline_visitor(void *context, const char *device, const struct device_model *model);
void findings_visit_baselines(const struct findings *findings, baseline_visitor *visit,
                              void *context);
/* A visitor, whose context is the findings that are to know the same. */
baseline_visitor findings_adopt_baseline;
/* Of the open episode on the device that has cost most, or NULL. */
const struct load *findings_load_of(const struct findings *findings, const char *device);
/* Brings the texts of open findings up to date, which findings_take leaves until they are needed.
 */
void findings_refresh(struct findings *findings);
/* Makes findings of the open episodes that wait for nothing but time, and of those that were seen
 * for so many seconds, which in a short watch need not be enough for an episode. */
void findings_settle(struct findings *findings, double least_s);
/* Ends what is open, as at the end of a file, and orders all by their start. */
void findings_finish(struct findings *findings);
/* The latest finding in the scope that covers its frame or ended within `grace_s` before, or NULL.
 */
const struct finding *findings_at(const struct findings *findings, struct scope *scope,
                                  double grace_s);
void findings_free(struct findings *findings);
