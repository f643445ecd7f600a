/* The parts that programs play in an episode: who is its victim, and who its culprits. */
#pragma once

#include "why/episode.h"

enum { MOST_CULPRITS = 3 };

struct cast {
    const struct subject *subject;
    const struct episode *episode;
    const struct user_total *victim; /* that lost most; an unnamed one if nobody did */
    enum wait_class waits_for;       /* most of its time */
    const struct user_total *culprits[MOST_CULPRITS];
    size_t culprit_count;
    const struct user_total *filler; /* of a queue that has no culprit; or NULL */
    struct draft *draft;
};

struct cast cast_of(enum kind kind, const struct subject *subject, struct draft *draft);
/* The program's part of the time that all had requests in flight. */
double share_of_queue(const struct subject *subject, const struct user_total *program);
/* Lists the victim in the draft, and then the others who lost time. */
void cast_add_victims(const struct cast *cast);

static inline double victim_ms(const struct cast *cast)
{
    return ratio(cast->victim->now.weighted, cast->victim->now.weight);
}

static inline double victim_usual_ms(const struct cast *cast)
{
    return ratio(cast->victim->usual.weighted, cast->victim->usual.weight);
}
