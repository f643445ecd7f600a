/* A kind of cause. To add one, write its file and name it in kinds.h. A false alarm costs more than
 * a miss; dmon-why(1) gives each threshold and its reason. */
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
    bool is_of_machine; /* it only lands on the row, so a finding is of `total` */
};

struct rule_context;

/* Trouble, which a rule sees in single samples. */
struct rule {
    double lead_s;     /* the trouble began at least this long before the first match's end */
    double pause_s;    /* a longer pause ends the episode */
    uint32_t explains; /* the kinds that are its symptoms, anywhere in its stack */
    void (*look)(struct rule_context *context, const struct frame *frame);
    bool (*is_confirmed)(const struct episode *episode);
    void (*describe)(const struct subject *subject, struct draft *draft);
    suspicion *suspicion;   /* whom it may name; may be NULL */
    bool suspect_is_victim; /* so it is no culprit */
};

/* A limit is judged on a whole period of load. False if that is not its limit. */
typedef bool limit_judge(const struct subject *subject, struct draft *draft);

#define DECLARE_RULE(name) extern const struct rule rule_##name;
#define DECLARE_LIMIT(name) limit_judge limit_##name;
EACH_TROUBLE(DECLARE_RULE)
EACH_LIMIT(DECLARE_LIMIT)

void rule_report(struct rule_context *context, const struct match *match);
const struct device_use *rule_users(struct rule_context *context, const struct disk_row *row);
struct comparison rule_comparison(const struct rule_context *context, const struct disk_row *row);
/* The rows that did anything, are stalled or are unwell; without `total`. */
struct disk_list rule_rows(const struct rule_context *context);

static inline bool has_health(const struct disk_row *row, const char *word)
{
    return row->health != NULL && text_has_word(row->health, ' ', word);
}

/* phrases.c: what several rules say. */

struct clause {
    char text[160];
};

/* "210 ops/s and 26 MB/s". */
struct clause say_throughput(const struct load *load);
/* "reads", "writes" or "requests". */
const char *say_requests(double read_share);
struct phrase say_ms(double ms);
/* ", and waits 81% of the time", if that is known. */
void draft_say_waiting(struct draft *draft, const struct subject *subject,
                       const struct user_total *program);
/* Names the program that moves most, if that is much, as the draft's process in a new sentence. */
void draft_say_main_user(struct draft *draft, const struct subject *subject);
/* Says in a new sentence that the time is this layer's own, if it is. */
void draft_say_layer(struct draft *draft, const struct subject *subject);
