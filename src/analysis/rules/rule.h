/* A kind of finding. To add one, write its file and name it in findings.c. A false alarm costs more
 * than a miss; dmon(1) gives each threshold and its reason. */
#pragma once

#include "analysis/findings.h"

enum { EPISODE_FIGURES = 4 };

/* One device's run of samples in which a rule saw its sign. */
struct episode {
    const char *device;
    double length_s;               /* from its start to its end */
    double matched_s;              /* in which the sign was seen */
    double means[EPISODE_FIGURES]; /* over time */
    double peaks[EPISODE_FIGURES];
    const char *other; /* a name that the rule gave with its latest match, or "" */
};

struct match {
    const struct disk_row *row;
    /* False for a sample that neither starts nor prolongs an episode, but counts if it falls inside
     * one. */
    bool matches;
    double figures[EPISODE_FIGURES];
    const char *other; /* may be NULL */
};

struct rule_context;

struct rule {
    const char *kind;
    enum suspects { NO_ONE, READERS, WRITERS, ANYONE } suspects; /* whom a finding may name */
    double lead_s;  /* the trouble began at least this long before the first match's end */
    double pause_s; /* a longer pause ends the episode */
    void (*look)(struct rule_context *context, const struct frame *frame);
    bool (*is_confirmed)(const struct episode *episode);
    void (*describe)(const struct episode *episode, char *text, size_t size);
};

void rule_report(struct rule_context *context, const struct match *match);
