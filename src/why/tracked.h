/* An open episode, and the finding that it may become. Only findings.c uses it. */
#pragma once

#include "why/findings.h"
#include "why/rules/rule.h"

/* A device has at most one open episode of each kind of trouble, and two periods of load. */
enum { TRACK_USUAL_LOAD = FIRST_LIMIT, TRACK_WORSE_LOAD, TRACKS };

struct tracked {
    struct episode episode;
    size_t track;
    const struct rule *rule; /* NULL for a period of load */
    struct watched_device *watched;
    char *stack;
    uint32_t explains;
    double waited_s;
    struct program_totals busy;
    bool is_of_machine, concerns_focus;
    bool is_deferred; /* it would be confirmed, but something else may yet explain it */
    bool is_explained, is_confirmed, is_kept;
    uint64_t number; /* of its finding, counting those dropped */
};

struct watched_device {
    struct baseline *baseline; /* NULL if there is no room for one */
    struct tracked *open[TRACKS];
};

/* Adds the sample's figures; they count once a later one matches. */
void tracked_add_figures(struct tracked *tracked, const struct match *match, double interval_s);
void tracked_prolong(struct tracked *tracked, const struct match *match,
                     const struct findings *findings, struct device_users *users);
/* Gives its kind, and fills the draft. */
enum kind tracked_describe(struct tracked *tracked, const struct findings *findings,
                           struct draft *draft);
void tracked_write(const struct tracked *tracked, const struct findings *findings, enum kind kind,
                   const struct draft *draft, struct finding *finding);
void tracked_free(struct tracked *tracked);
