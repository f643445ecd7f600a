#include "why/cast.h"

#include "util/text.h"
#include "why/parameters.h"

static bool is_culprit(const struct cast *cast, const struct user_total *program)
{
    for (size_t i = 0; i < cast->culprit_count; i++)
        if (cast->culprits[i] == program)
            return true;
    return false;
}

/* Equal loads harm each other, so the victim is the one that loses most beyond what it causes. One
 * that has no requests of its own, such as sync(1), may wait only for the others' data. */
static bool is_more_a_victim(const struct user_total *program, const struct user_total *other)
{
    const double net_s = program->lost_s - program->caused_s;
    const double others_net_s = other->lost_s - other->caused_s;
    if (net_s > 0 && others_net_s > 0 && (program->requests > 0) != (other->requests > 0))
        return program->requests > 0;
    return net_s > others_net_s;
}

static struct cast cast_by_harm(const struct subject *subject, struct draft *draft)
{
    struct cast cast = {subject, subject->episode, .draft = draft};
    const struct programs_seen *programs = &subject->programs;
    double caused_s = 0;
    for (size_t i = 0; i < programs->count; i++) {
        const struct user_total *program = &programs->at[i];
        caused_s += program->caused_s;
        if (program->lost_s > 0 && (cast.victim == NULL || is_more_a_victim(program, cast.victim)))
            cast.victim = program;
    }
    while (cast.culprit_count < MOST_CULPRITS) {
        const struct user_total *next = NULL;
        for (size_t i = 0; i < programs->count; i++) {
            const struct user_total *program = &programs->at[i];
            if (program != cast.victim && !is_culprit(&cast, program) &&
                program->caused_s > (next != NULL ? next->caused_s : SMALL_SHARE * caused_s))
                next = program;
        }
        if (next == NULL)
            break;
        cast.culprits[cast.culprit_count++] = next;
    }
    for (enum wait_class kind = 0; cast.victim != NULL && kind < WAIT_CLASSES; kind++)
        if (cast.victim->class_s[kind] > cast.victim->class_s[cast.waits_for])
            cast.waits_for = kind;
    if (cast.culprit_count > 0 && cast.culprits[0]->held_s > cast.culprits[0]->caused_s / 2)
        cast.waits_for = WAIT_LOCK;
    return cast;
}

static double by_time_in_flight(const struct user_total *program)
{
    return program->request_s;
}

double share_of_queue(const struct subject *subject, const struct user_total *program)
{
    double all_s = 0;
    for (size_t i = 0; i < subject->programs.count; i++)
        all_s += subject->programs.at[i].request_s;
    return ratio(program->request_s, all_s);
}

/* A program that fills a queue is its victim only if nobody else waits there. */
static void cast_filler(struct cast *cast)
{
    const struct programs_seen *programs = &cast->subject->programs;
    const struct user_total *filler = subject_most(cast->subject, by_time_in_flight);
    const struct user_total *victim = NULL;
    if (filler == NULL || !(share_of_queue(cast->subject, filler) >= FAIR_SHARE))
        return;
    /* Untraced, one without a name is no more than a kind of request. */
    if (filler->is_unnamed && !cast->subject->episode->is_timed)
        return;
    cast->filler = filler;
    for (size_t i = 0; i < programs->count; i++) {
        const struct user_total *program = &programs->at[i];
        if (program != filler && !program->is_unnamed && program->lost_s > 0 &&
            (victim == NULL || is_more_a_victim(program, victim)))
            victim = program;
    }
    if (victim != NULL)
        cast->victim = victim;
}

struct cast cast_of(enum kind kind, const struct subject *subject, struct draft *draft)
{
    static const struct user_total nobody = {.is_unnamed = true};
    struct cast cast = cast_by_harm(subject, draft);
    if (cast.victim == NULL)
        cast.victim = &nobody;
    if (cast.culprit_count == 0 &&
        (kind == KIND_busy || kind == KIND_saturated || kind == KIND_contention))
        cast_filler(&cast);
    return cast;
}

void cast_add_victims(const struct cast *cast)
{
    const struct subject *subject = cast->subject;
    struct draft *draft = cast->draft;
    if (cast->victim->is_unnamed)
        return;
    text_copy(draft->program, sizeof draft->program, cast->victim->command);
    draft_add_victim(draft, subject, cast->victim);
    for (size_t i = 0; i < subject->programs.count; i++) {
        const struct user_total *program = &subject->programs.at[i];
        if (program != cast->victim && program != cast->filler && !program->is_unnamed &&
            !is_culprit(cast, program) && program->lost_s >= LEAST_HARM_S)
            draft_add_victim(draft, subject, program);
    }
}
