#include "why/blame.h"

#include <stdlib.h>

#include "why/load.h"
#include "why/own_pace.h"
#include "why/parameters.h"
#include "why/queueing.h"

/* What is found of one party. */
struct judgement {
    struct queueing queueing;
    double harm;    /* threads that wait for other parties */
    double left;    /* threads that wait for the device, and for no reason found so far */
    bool is_judged; /* it is in the focus, and waits */
    bool is_culprit;
};

struct trial {
    const struct blame *blame;
    const struct parties *parties;
    struct judgement *judgements;
    double *caused; /* by each party, of the loss in hand */
};

static bool is_in_focus(const struct blame *blame, const struct member *member)
{
    if (member->command == NULL && blame->judges_unnamed)
        return true;
    return focus_has(blame->focus, blame->parties->frame, member->pid, member->command);
}

double blame_part_of(const struct blame *blame, const struct member *member)
{
    const struct party *party = &blame->parties->at[member->party];
    if (!is_in_focus(blame, member))
        return 0;
    const double part = ratio(activity_waiting(&member->does), activity_waiting(&party->does));
    return known(part) ? part : member == party->first;
}

static bool counts(const struct party *party, double threads)
{
    return threads >= LEAST_LOST_THREADS && threads >= LEAST_LOST_SHARE * party->does.working;
}

/* Turns the weights in `caused` into parts of the loss, and tells of it. */
static void report_harm(const struct trial *trial, struct loss loss)
{
    const size_t victim = (size_t)(loss.victim - trial->parties->at);
    double sum = 0;
    for (size_t i = 0; i < trial->parties->count; i++)
        sum += trial->caused[i];
    for (size_t i = 0; i < trial->parties->count; i++) {
        trial->judgements[i].is_culprit |= trial->caused[i] >= SMALL_SHARE * sum;
        trial->caused[i] *= loss.threads / sum;
    }
    trial->judgements[victim].harm += loss.threads;
    loss.caused = trial->caused;
    trial->blame->take(trial->blame->context, &loss);
}

static void judge_locks(const struct trial *trial, const struct party *victim)
{
    const struct parties *parties = trial->parties;
    double threads = 0;
    memset(trial->caused, 0, parties->count * sizeof *trial->caused);
    for (size_t i = 0; i < parties->member_count; i++) {
        const struct member *waiter = &parties->members[i];
        if (&parties->at[waiter->party] != victim || !known(waiter->holder_pid))
            continue;
        for (size_t h = 0; h < parties->member_count; h++) {
            const struct member *holder = &parties->members[h];
            if (holder->pid != waiter->holder_pid || holder->party == waiter->party)
                continue;
            trial->caused[holder->party] += waiter->does.waits[WAIT_LOCK];
            threads += waiter->does.waits[WAIT_LOCK];
        }
    }
    /* Behind a process of its own job, it waits for the device as that one does. */
    trial->judgements[victim - parties->at].left += victim->does.waits[WAIT_LOCK] - threads;
    if (counts(victim, threads))
        report_harm(trial, (struct loss){KIND_contention, victim, threads, UNKNOWN, UNKNOWN,
                                         .is_by_lock = true});
}

/* The kernel pauses every writer alike, so the dirty data is theirs who write most. */
static void judge_dirty_limit(const struct trial *trial, const struct party *victim)
{
    const struct parties *parties = trial->parties;
    const struct loss loss = {KIND_writeback, victim, victim->does.waits[WAIT_DIRTY_LIMIT], UNKNOWN,
                              .usual_ms = UNKNOWN};
    double others_kib_s = 0;
    if (loss.threads < HELD_THREADS || !counts(victim, loss.threads))
        return;
    for (size_t i = 0; i < parties->count; i++) {
        const struct party *party = &parties->at[i];
        const bool may_be_blamed =
            party != victim && party->first->command != NULL &&
            (parties->is_timed || model_finds_new(trial->blame->model, party));
        trial->caused[i] = may_be_blamed ? party->does.op[OP_WRITE].kib_s : 0;
        others_kib_s += trial->caused[i];
    }
    const double share = ratio(others_kib_s, others_kib_s + victim->does.op[OP_WRITE].kib_s);
    if (!(share >= 1 - FAIR_SHARE)) {
        trial->blame->take(trial->blame->context, &loss);
        return;
    }
    struct loss harm = loss;
    harm.threads *= share;
    report_harm(trial, harm);
}

static void judge_device(const struct trial *trial, const struct party *victim, double *left)
{
    const struct model_reading *reading = trial->blame->reading;
    struct loss loss = {KIND_slowdown, victim, *left * reading->slower_share,
                        row_shape(trial->parties->row).ms, .usual_ms = reading->usual_ms};
    if (reading->tail_share > 0)
        loss = (struct loss){KIND_tail, victim, *left * reading->tail_share, reading->tail_ms,
                             .usual_ms = reading->median_ms};
    if (reading->is_short_of_cpu || !counts(victim, loss.threads))
        return;
    *left -= loss.threads;
    trial->blame->take(trial->blame->context, &loss);
}

/* Harm is called by the work that does it. */
static enum kind kind_of_harm(const struct trial *trial, const struct party *victim)
{
    double by_work[WORK_UNKNOWN + 1] = {0};
    double sum = 0;
    for (size_t i = 0; i < trial->parties->count; i++) {
        const struct activity *does = &trial->parties->at[i].does;
        for (size_t work = 0; work < COUNT_OF(by_work); work++)
            by_work[work] +=
                trial->caused[i] * or_zero(ratio(does->work_share[work], does->device_share));
        sum += trial->caused[i];
    }
    if (by_work[WORK_DISCARD] > sum / 2)
        return KIND_discards;
    if (by_work[WORK_SWAP] > sum / 2)
        return KIND_swapping;
    const bool waits_for_journal = activity_main_wait(&victim->does) == WAIT_JOURNAL;
    return waits_for_journal && by_work[WORK_JOURNAL] + by_work[WORK_METADATA] > sum / 2
               ? KIND_metadata
               : KIND_contention;
}

static void judge_harm(const struct trial *trial, const struct party *victim)
{
    const struct blame *blame = trial->blame;
    struct judgement *judgement = &trial->judgements[victim - trial->parties->at];
    judgement->left = activity_waiting(&victim->does) - victim->does.waits[WAIT_LOCK] -
                      victim->does.waits[WAIT_DIRTY_LIMIT] - victim->does.waits[WAIT_FROZEN] -
                      victim->does.waits[WAIT_IO_LIMIT];
    judge_locks(trial, victim);
    judge_dirty_limit(trial, victim);
    judge_device(trial, victim, &judgement->left);
    /* What a slow device leaves of the wait is too little to share out. */
    if (blame->reading->tail_share + blame->reading->slower_share > 0 &&
        !blame->reading->is_short_of_cpu)
        return;
    const struct queue_question question = {trial->parties, blame->model, blame->reading, victim};
    judgement->queueing = queueing_of(&question, trial->caused);
    const struct queueing *queueing = &judgement->queueing;
    const double threads =
        max_known(judgement->left, queueing->least_waiting) * queueing->harm_share;
    if (!counts(victim, threads))
        return;
    judgement->left = max_known(0, judgement->left - threads);
    report_harm(trial, (struct loss){kind_of_harm(trial, victim), victim, threads, queueing->ms,
                                     .usual_ms = queueing->alone_ms});
}

static void tell_accounts(const struct trial *trial)
{
    const struct parties *parties = trial->parties;
    for (size_t i = 0; i < parties->member_count; i++) {
        const struct member *member = &parties->members[i];
        const struct judgement *judgement = &trial->judgements[member->party];
        struct program_account *account =
            member->command != NULL ? accounts_find(trial->blame->accounts, member->command) : NULL;
        if (account == NULL || !judgement->is_judged)
            continue;
        const double seconds = parties->row->interval_s;
        const double waiting = activity_waiting(&member->does);
        const double harm =
            min_known(waiting, judgement->harm * blame_part_of(trial->blame, member));
        account->harm_s += harm * seconds;
        account->harmed_s += harm > 0 ? max_known(waiting, member->does.working) * seconds : 0;
        if (judgement->queueing.is_undecided)
            account->undecided_s += (waiting - harm) * seconds;
        else
            account->cleared_s += (waiting - harm) * seconds;
    }
}

void blame_device(const struct blame *blame)
{
    const struct parties *parties = blame->parties;
    const struct trial trial = {blame, parties,
                                memory_new(parties->count + 1, sizeof *trial.judgements),
                                memory_new(parties->count + 1, sizeof *trial.caused)};
    for (size_t i = 0; i < parties->member_count; i++)
        if (blame_part_of(blame, &parties->members[i]) > 0)
            trial.judgements[parties->members[i].party].is_judged = true;
    for (size_t i = 0; i < parties->count; i++)
        if (trial.judgements[i].is_judged)
            judge_harm(&trial, &parties->at[i]);
    /* A batch that waits for itself is no fault, and neither is the wait of one that does harm. */
    for (size_t i = 0; i < parties->count; i++) {
        const struct judgement *judgement = &trial.judgements[i];
        const struct party *party = &parties->at[i];
        if (!judgement->is_judged || judgement->is_culprit || !counts(party, judgement->left))
            continue;
        struct loss loss = {KIND_healthy, party, judgement->left, judgement->queueing.ms,
                            .usual_ms = judgement->queueing.alone_ms};
        const struct queue_question question = {parties, blame->model, blame->reading, party};
        loss.kind = own_pace_kind(&question, &judgement->queueing, loss.threads, &loss.cramped);
        if (loss.kind != KIND_healthy)
            blame->take(blame->context, &loss);
    }
    if (blame->accounts != NULL)
        tell_accounts(&trial);
    free(trial.judgements);
    free(trial.caused);
}
