/* Turns frames into findings: one for each episode of trouble, and for each limit that has made
 * things much worse. The rules read only what is logged or recorded, so they say the same live and
 * in a replay. */
#pragma once

#include "model/selection.h"
#include "util/name_map.h"
#include "why/episode.h"
#include "why/stacks.h"

enum { WORST_PERIODS = 3 };

enum findings_wanted {
    FIND_PROBLEMS,    /* without their symptoms */
    FIND_TROUBLE,     /* the same, without the limits */
    FIND_EVERY_CAUSE, /* with the symptoms, and the limit of every period of load */
};

/* The processes whose slowness is to be explained. */
struct focus {
    bool (*includes)(void *context, const struct process_row *process); /* NULL for all */
    void *context;
};

/* A zeroed one is ready, once `most` is set. */
struct findings {
    size_t most;                       /* how many to keep */
    const struct selection *selection; /* only what is in its scope counts; may be NULL */
    enum findings_wanted wanted;
    bool keeps_latest; /* when `most` is reached, the oldest go; otherwise new ones are left out */
    bool lists_busy, keeps_worst;
    struct focus focus;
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
typedef void baseline_visitor(void *context, const char *device, const struct baseline *baseline);
void findings_visit_baselines(const struct findings *findings, baseline_visitor *visit,
                              void *context);
/* A visitor, whose context is the findings that are to know the same. */
baseline_visitor findings_adopt_baseline;
/* The latest open period of load on the device, or NULL. */
const struct load *findings_load_of(const struct findings *findings, const char *device);
/* Brings the texts of open findings up to date, which findings_take leaves until they are needed.
 */
void findings_refresh(struct findings *findings);
/* Ends what is open, as at the end of a file, and orders all by their start. */
void findings_finish(struct findings *findings);
/* The latest finding in the scope that covers its frame or ended within `grace_s` before, or NULL.
 */
const struct finding *findings_at(const struct findings *findings, struct scope *scope,
                                  double grace_s);
void findings_free(struct findings *findings);
