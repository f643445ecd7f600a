/* A fault: something broken, which is read from a fact and not judged from waits. To add one, write
 * its file and name it in kinds.h. A false alarm costs more than a miss. */
#pragma once

#include "util/text.h"
#include "why/episode.h"
#include "why/stacks.h"

struct match {
    const struct disk_row *row;
    /* False for a sample that neither starts nor prolongs an episode, but counts if it falls inside
     * one. */
    bool matches;
    double figures[EPISODE_FIGURES];
    const char *other;  /* may be NULL */
    const char *cgroup; /* only its processes are concerned; may be NULL */
    uint32_t spares;    /* those of the rule's symptoms that this case cannot explain */
    bool refuses;       /* calls fail on it for want of space */
};

struct rule_context;

/* Trouble, which a rule sees in single samples. */
struct rule {
    double lead_s;     /* the trouble began at least this long before the first match's end */
    double pause_s;    /* a longer pause ends the episode */
    uint32_t explains; /* the kinds that are its symptoms, anywhere in its stack */
    void (*look)(struct rule_context *context, const struct frame *frame);
    bool (*is_confirmed)(const struct episode *episode);
    bool (*is_withdrawn)(const struct episode *episode); /* may be NULL */
    void (*describe)(const struct subject *subject, struct draft *draft);
    suspicion *suspicion;   /* whom it may name; may be NULL */
    bool suspect_is_victim; /* so it is no culprit */
    bool names_victims;     /* otherwise they are all who wait */
};

#define DECLARE_RULE(name) extern const struct rule rule_##name;
EACH_FAULT(DECLARE_RULE)

void rule_report(struct rule_context *context, const struct match *match);
const struct device_use *rule_users(struct rule_context *context, const struct disk_row *row);
/* The question is about some devices, and not about the whole machine. */
bool rule_is_narrowed(const struct rule_context *context);
/* The rows that did anything, are stalled or are unwell; without `total`. */
struct disk_list rule_rows(const struct rule_context *context);

static inline bool has_health(const struct disk_row *row, const char *word)
{
    return row->health != NULL && text_has_word(row->health, ' ', word);
}
