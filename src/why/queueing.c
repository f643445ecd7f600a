#include "why/queueing.h"

#include "util/text.h"
#include "why/load.h"
#include "why/parameters.h"

static bool waits_for_commits(const struct party *party)
{
    const enum wait_class kind = activity_main_wait(&party->does);
    return kind == WAIT_SYNC || kind == WAIT_JOURNAL;
}

/* Where the journal's work has no owner, it is done for whoever waits for it. */
static bool works_for(const struct party *other, const struct party *party)
{
    return other == party || (other->first->command == NULL && waits_for_commits(party) &&
                              text_equal(other->first->name, JOURNAL_PARTY));
}

static struct activity own_requests(const struct queue_question *question)
{
    struct activity own = {.device_share = 0};
    for (size_t i = 0; i < question->parties->count; i++)
        if (works_for(&question->parties->at[i], question->party))
            activity_add(&own, &question->parties->at[i].does);
    return own;
}

/* Of the time in flight of some requests: */
struct stretch {
    double now;
    double alone, most_alone; /* what it would be for each alone; and at most */
    double unshared;          /* what it has been with only its own number in flight; or unknown */
    double compared;          /* of `now`, the requests that were seen with far less company */
};

static struct stretch stretch_of(const struct queue_question *question, const struct activity *own)
{
    const double depth = row_depth(question->parties->row);
    struct stretch stretch = {0};
    for (enum op op = 0; op < OP_KINDS; op++) {
        const struct requests requests = own->op[op];
        if (!(requests.per_s > 0))
            continue;
        const struct lone_time lone =
            model_lone_time(question->model, question->reading, op, requests_size_kib(requests));
        const double alone = min_known(requests.in_flight, requests.per_s * lone.ms / 1000);
        stretch.now += requests.in_flight;
        stretch.alone += alone;
        stretch.unshared += requests.per_s / 1000 *
                            model_ms_at(question->model, op, requests_size_kib(requests),
                                        activity_requests(own).in_flight);
        stretch.most_alone += min_known(requests.in_flight, requests.per_s * lone.most_ms / 1000);
        stretch.compared += lone.depth <= max_known(1, depth / 2) ? requests.in_flight : 0;
    }
    return stretch;
}

/* The share of its requests' time in which the device was finishing others'. Untraced, it can only
 * be said that it may be behind requests that are not far quicker than its own. */
static double share_behind(const struct queue_question *question, const struct activity *own)
{
    const struct parties *parties = question->parties;
    const struct requests requests = activity_requests(own);
    double busy = 0;
    double beside = 0;
    for (size_t i = 0; i < parties->count; i++) {
        const struct requests others = activity_requests(&parties->at[i].does);
        busy += parties->at[i].does.device_share;
        if (&parties->at[i] != question->party &&
            !(SLOWER_FACTOR * requests_ms(others) < requests_ms(requests)))
            beside += others.in_flight;
    }
    if (question->reading->pays_for_bulk)
        return 1 - requests.kib_s / parties->row->kib_s;
    if (parties->is_timed)
        return max_known(0, 1 - ratio(own->device_share, min_known(requests.in_flight, busy)));
    return beside >= HELD_THREADS ? beside / (beside + min_known(1, requests.in_flight)) : 0;
}

/* Loads that share a queue all slow each other. The blame goes to the one that came later, or that
 * takes more of the device; and to both if they are equal. */
static bool may_be_blamed(const struct queue_question *question, const struct party *other)
{
    const struct party *party = question->party;
    if (works_for(other, party))
        return false;
    if (model_came_later(question->model, other, party))
        return true;
    const double factor = model_came_later(question->model, party, other) ? 2 : 1 - FAIR_SHARE;
    return other->does.device_share >= factor * party->does.device_share;
}

/* By the device's time that each took. Returns the heaviest, or NULL. */
static const struct party *weigh_others(const struct queue_question *question, bool only_writers,
                                        double *weights)
{
    const struct parties *parties = question->parties;
    const struct party *heaviest = NULL;
    for (size_t i = 0; i < parties->count; i++) {
        const struct activity *does = &parties->at[i].does;
        const double writing = does->work_share[WORK_WRITEBACK] + does->work_share[WORK_JOURNAL] +
                               does->work_share[WORK_DISCARD] +
                               (does->op[OP_READ].per_s > 0 ? 0 : does->work_share[WORK_METADATA]);
        weights[i] = only_writers ? writing : does->device_share;
        weights[i] = may_be_blamed(question, &parties->at[i]) ? weights[i] : 0;
        if (weights[i] > (heaviest != NULL ? weights[heaviest - parties->at] : 0))
            heaviest = &parties->at[i];
    }
    return heaviest;
}

/* A wait can be far longer than all of the party's own requests: for a slot in a full queue, or for
 * a commit that must first write what others have changed. One commit serves many threads. */
static double share_outside_requests(const struct queue_question *question,
                                     const struct activity *own, double *weights)
{
    const struct activity *does = &question->party->does;
    const struct disk_row *row = question->parties->row;
    const enum wait_class kind = activity_main_wait(does);
    if (kind != WAIT_REQUEST_QUEUE && !waits_for_commits(question->party))
        return 0;
    const double waiting = min_known(1, activity_waiting(does));
    const double flushing = kind == WAIT_SYNC ? in_flight(&row->op[OP_FLUSH]) : 0;
    const double inside = activity_requests(own).in_flight - own->op[OP_FLUSH].in_flight +
                          max_known(flushing, own->op[OP_FLUSH].in_flight);
    double others = 0;
    weigh_others(question, kind != WAIT_REQUEST_QUEUE, weights);
    for (size_t i = 0; i < question->parties->count; i++)
        others += weights[i];
    const double share = min_known(1 - inside / waiting, others / waiting);
    return share >= 1 - FAIR_SHARE ? min_known(share, 1 - own->device_share / waiting) : 0;
}

/* The party waits throughout, and ten times as long for a request as a sound device needs, while
 * that works off a queue. The queue must be of bulk, unless the party was seen to get its requests
 * far sooner. A request that outlasts the sample is in none of its figures, and took at least that
 * long. */
static double share_starved(const struct queue_question *question, const struct activity *own,
                            double *weights)
{
    const struct requests requests = activity_requests(own);
    const double ms =
        requests.per_s > 0 ? requests_ms(requests) : 1000 * question->parties->row->interval_s;
    if (activity_waiting(&question->party->does) < 1 - SMALL_SHARE || ms < 10 * SLOW_ALONE_MS ||
        requests_size_kib(requests) >= LARGE_KIB)
        return 0;
    const struct party *heaviest = weigh_others(question, false, weights);
    /* Requests of unknown origin may be its own. */
    if (heaviest == NULL || heaviest->does.work_share[WORK_UNKNOWN] > 0)
        return 0;
    const struct requests queued = activity_requests(&heaviest->does);
    if (queued.in_flight <= SERIAL_DEPTH || requests_ms(queued) < SLOW_ALONE_MS)
        return 0;
    const struct tally usual = model_usual_of(question->model, question->party);
    if (requests.per_s == 0 && UNLIKE_FACTOR * 1000 * ratio(usual.time_s, usual.requests) <= ms)
        return 1;
    return requests_size_kib(queued) >= LARGE_KIB ? 1 - SLOW_ALONE_MS / ms : 0;
}

/* Two bounds hold for what the party would gain alone. Its requests would be no quicker than lone
 * ones, and it would get no more than the device's time that others now take. But even behind its
 * own requests, each takes no longer than a lone one for each that it keeps in flight, nor
 * longer than they did when so many were all there was. */
static double harm_share(struct stretch stretch, double behind)
{
    const double at_most = min_known(1 - stretch.alone / stretch.now, behind);
    const double longest = min_known(stretch.alone * max_known(1, stretch.now), stretch.unshared);
    return max_known(at_most, 1 - max_known(longest, stretch.alone) / stretch.now);
}

static void judge_timed(const struct queue_question *question, const struct activity *own,
                        struct stretch stretch, struct queueing *result, double *weights)
{
    const double outside = share_outside_requests(question, own, weights);
    const double behind = share_behind(question, own);
    const bool has_others = outside > 0 || weigh_others(question, false, weights) != NULL;
    double inside = 0;
    if (has_others && behind >= FAIR_SHARE) {
        if (result->is_stretched)
            inside = harm_share(stretch, behind);
        /* A few lone requests that were far quicker prove nothing, but they clear nobody either. */
        const bool is_cleared =
            known(result->alone_ms) && stretch.alone >= (1 - FAIR_SHARE) * stretch.now;
        result->is_undecided = inside == 0 && !is_cleared;
    }
    result->harm_share = outside + (1 - outside) * inside;
    result->is_undecided &= outside == 0;
    const double starved =
        result->is_undecided || stretch.now == 0 ? share_starved(question, own, weights) : 0;
    if (starved > 0) {
        result->harm_share = starved;
        result->is_undecided = false;
    }
    if (result->harm_share < FAIR_SHARE)
        result->harm_share = 0;
}

/* Untraced, the party must be seen to get slower while the device does, and as another begins. */
static void judge_untimed(const struct queue_question *question, struct queueing *result,
                          double *weights)
{
    const struct parties *parties = question->parties;
    const struct party *party = question->party;
    const struct tally usual = model_usual_of(question->model, party);
    const struct requests now = activity_requests(&party->does);
    const bool is_named = party->first->command != NULL;
    double begun = 0;
    double heaviest = 0;
    for (size_t i = 0; i < parties->count; i++) {
        const struct party *other = &parties->at[i];
        const bool is_new = other != party && model_finds_new(question->model, other);
        weights[i] = is_new ? other->does.device_share : 0;
        begun += weights[i];
        heaviest = max_known(heaviest, weights[i]);
    }
    /* Of several that begin together, a lighter one may be no more than a bystander. */
    for (size_t i = 0; i < parties->count; i++)
        weights[i] = weights[i] >= (1 - FAIR_SHARE) * heaviest ? weights[i] : 0;
    /* A log has no waits. One that now gets less done is taken to want what it got before. */
    const bool has_waits = frame_current_table(parties->frame, &process_schema)->count > 0;
    const double least_waiting = is_named && !has_waits ? ratio(usual.time_s, usual.seconds) : 0;
    const double waiting = max_known(activity_waiting(&party->does), least_waiting);
    /* Of a process only the bytes are known, and of the others the requests. */
    const double factor = is_named ? ratio(waiting, now.kib_s) / ratio(usual.time_s, usual.kib)
                                   : requests_ms(now) / result->alone_ms;
    const bool was_there =
        usual.seconds >= LEAST_EPISODE_S / 2 && !model_finds_new(question->model, party);
    if (question->reading->is_worse && was_there && factor >= SLOWER_FACTOR &&
        begun >= FAIR_SHARE) {
        result->harm_share = 1 - 1 / factor;
        result->least_waiting = or_zero(least_waiting);
        result->alone_ms = is_named ? UNKNOWN : result->alone_ms;
        result->ms = is_named ? UNKNOWN : result->ms;
        return;
    }
    const bool is_cleared =
        known(result->alone_ms) && result->alone_ms >= (1 - FAIR_SHARE) * result->ms;
    result->is_undecided = share_behind(question, &party->does) >= FAIR_SHARE && !is_cleared;
}

struct queueing queueing_of(const struct queue_question *question, double *weights)
{
    const struct parties *parties = question->parties;
    const struct activity own = own_requests(question);
    const struct requests requests = activity_requests(&own);
    struct stretch stretch = stretch_of(question, &own);
    struct queueing result = {.ms = requests_ms(requests), .alone_ms = UNKNOWN};
    const double noise = noise_factor(requests.per_s * parties->row->interval_s);
    result.is_stretched = stretch.now > noise * stretch.most_alone;
    const struct party *heaviest = weigh_others(question, false, weights);
    const bool was_compared = stretch.compared >= (1 - FAIR_SHARE) * stretch.now;
    if (result.is_stretched || was_compared) {
        result.alone_ms = 1000 * ratio(stretch.alone, requests.per_s);
    } else if (heaviest != NULL &&
               model_serves_in_turn(question->model, question->party, heaviest)) {
        /* Then the time between completions is what each request takes alone, times the number
         * that the device serves at once. That is no more than the other keeps in flight. */
        const double at_once = max_known(1, activity_requests(&heaviest->does).in_flight);
        stretch.alone = min_known(stretch.now, own.device_share * at_once);
        result.is_stretched = true;
        result.alone_ms =
            at_once <= SERIAL_DEPTH ? 1000 * ratio(stretch.alone, requests.per_s) : UNKNOWN;
    }
    if (parties->is_timed)
        judge_timed(question, &own, stretch, &result, weights);
    else
        judge_untimed(question, &result, weights);
    return result;
}
