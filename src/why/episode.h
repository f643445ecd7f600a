/* One device's run of samples in which a rule saw its sign, with all that was going on there. */
#pragma once

#include "model/tables/curve.h"
#include "why/advice.h"
#include "why/finding.h"
#include "why/headroom.h"
#include "why/load.h"
#include "why/user_totals.h"

/* A fault numbers its own figures. These are those of every other kind. */
enum { FIGURE_REFAULT_KIB_S, FIGURE_EVICTED_KIB_S, FIGURE_MEMORY_LIMIT_KIB, FIGURE_READ_AHEAD_KIB };
enum { EPISODE_FIGURES = 6 };

/* A zeroed one is empty. */
struct episode {
    enum kind kind;
    char device[DEVICE_NAME_MAX];
    char *mount;                            /* of the busiest filesystem on it, or NULL */
    char filesystem[16], filesystem_id[40]; /* of that one */
    char mounted_device[DEVICE_NAME_MAX];   /* itself, or one above it; or empty */
    char *other; /* the text that the rule gave with its latest match, or NULL */
    char *cgroup;
    enum device_type type;
    bool adds_time; /* to that of the devices under it */
    struct timestamp start, end;
    double matched_s; /* in which the sign was seen */
    size_t matches;
    struct figure_sums {
        double seconds[EPISODE_FIGURES], weighted[EPISODE_FIGURES];
    } sums, since_match;
    double peaks[EPISODE_FIGURES], firsts[EPISODE_FIGURES], lasts[EPISODE_FIGURES];
    double rises[EPISODE_FIGURES]; /* each step up, added up */
    /* Of the samples that matched: */
    struct load load;
    struct user_totals users;
    struct curve_row *curve; /* the latest, without its points; or NULL */
    bool is_timed;           /* its requests' owners were traced */
    bool is_worse;           /* than the device's usual */
    bool saw_onset;          /* the device was as usual until just before it */
    struct timestamp worse_since;
};

/* An episode as a rule describes it. */
struct subject {
    const struct episode *episode;
    double length_s, means[EPISODE_FIGURES];
    struct phrase length;
    char place[DEVICE_NAME_MAX + 128]; /* "sdb (/srv)" */
    struct advice_place where;
    struct programs_seen programs;
    const struct user_total *suspect; /* by the rule's measure; or NULL */
    const struct headroom *headroom;  /* never NULL */
    bool has_keys;                    /* as findings have it */
    int64_t now_ns; /* the time of the latest sample, if that is the present; else 0 */
};

/* How much a program has to do with a cause; 0 for nothing. */
typedef double suspicion(const struct user_total *program);
suspicion suspect_reader, suspect_writer, suspect_mover, suspect_waiter;

/* Over time, with the samples between its matches. */
double episode_mean(const struct episode *episode, size_t figure);
/* From its start to its end. */
double episode_length_s(const struct episode *episode);
void episode_free(struct episode *episode);

/* The subject's last three fields are left to the caller. */
void subject_prepare(struct subject *subject, struct episode *episode);
/* NULL if the measure is 0 for all. */
const struct user_total *subject_most(const struct subject *subject, suspicion *measure);
/* Whether its waiting was a fair part of the episode. */
bool subject_has_waiter(const struct subject *subject, const struct user_total *program);

/* For a sentence: "tar[4121] (backup.service)", or "dd (12 processes under sh)". */
struct program_name {
    char text[256];
};

struct program_name program_name_of(const struct user_total *program);
/* A program's busiest file; and for a sentence that, with "and other files". Both may be empty. */
struct program_files {
    char path[272], words[296];
};

struct program_files subject_files_of(const struct subject *subject,
                                      const struct user_total *program);
/* The last part of its cgroup, if that is a service or a container's scope; or NULL. */
const char *cgroup_unit(const char *cgroup);
/* Makes it the draft's process, with its cgroup and its file. It may be NULL. */
void draft_name_process(struct draft *draft, const struct subject *subject,
                        const struct user_total *program);
/* All that waited for a fair part of it, but this one, which may be NULL. */
void draft_add_other_waiters(struct draft *draft, const struct subject *subject,
                             const struct user_total *except);
void draft_add_victim(struct draft *draft, const struct subject *subject,
                      const struct user_total *program);
/* One without a name is left out. */
void draft_add_culprit(struct draft *draft, const struct user_total *program);
