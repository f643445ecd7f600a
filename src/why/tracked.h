/* An open episode, and the finding that it may become. Only findings.c uses it. */
#pragma once

#include "why/blame.h"
#include "why/faults/rule.h"

struct tracked {
    struct episode episode;
    const struct rule *rule; /* NULL unless it is a fault's */
    char *stack;
    uint32_t explains;
    double lost_s, caused_s;
    struct program_totals busy;
    bool concerns_focus;
    bool is_deferred; /* it would be confirmed, but something else may yet explain it */
    bool is_explained, is_confirmed, is_withdrawn, is_kept;
    uint64_t number; /* of its finding, counting those dropped */
};

struct tracked *tracked_new(enum kind kind, const struct rule *rule, struct stacks *stacks,
                            const struct disk_row *row);
/* Adds the sample's figures; they count once a later one matches. */
void tracked_add_figures(struct tracked *tracked, const struct match *match, double interval_s);
/* A fault's sign was seen in this sample. */
void tracked_take_match(struct tracked *tracked, const struct match *match,
                        const struct focus *focus, struct device_users *users);
/* A sample can have several losses of one kind. */
void tracked_take_loss(struct tracked *tracked, const struct blame *blame, const struct loss *loss,
                       struct device_users *users);
/* The machine thrashes, and no device accounts for it. */
void tracked_take_thrashing(struct tracked *tracked, const struct frame *frame);
/* Whether one who has had no part in the episode has a fair part in this loss. */
bool tracked_lacks_culprit(const struct tracked *tracked, const struct blame *blame,
                           const struct loss *loss);
/* Notes the programs that used its device in this sample. */
void tracked_note_busy(struct tracked *tracked, const struct disk_row *row,
                       struct device_users *users);
/* `now_ns` and `has_keys` are as a subject has them. */
void tracked_write(struct tracked *tracked, const struct headroom *headroom, int64_t now_ns,
                   bool has_keys, struct finding *finding);
void tracked_free(struct tracked *tracked);
