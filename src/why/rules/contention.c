/* One program's load makes another's requests slow. That two share a disk proves nothing, since it
 * may serve both at once. */
#include "why/rules/rule.h"

#define LEAST_LOAD_SHARE 0.6
#define SLOWER_FACTOR 3.0
#define MUCH_WORSE_FACTOR 4.0
#define LARGER_FACTOR 8.0
/* A request that queues behind another waits for half of it, on average. */
#define QUEUED_SHARE 0.4
/* No sound disk takes so long for a small request that is alone. */
#define QUEUED_MS 30.0
#define SMALL_KIB 64.0
#define PAGE_KIB 4.0
#define ESTABLISHED_S 2.4

static enum op main_op(const struct user_total *program)
{
    return program->read_kib >= program->write_kib ? OP_READ : OP_WRITE;
}

/* Without tracing, the least that it can be: each request moves at least a page. */
static double victim_ms(const struct user_total *victim)
{
    if (victim->requests > 0)
        return user_request_ms(victim);
    return 1000 * ratio(victim->waited_s * PAGE_KIB, user_moved_kib(victim));
}

/* What such requests took before the period; unknown if they were others, or too few. */
static double before_ms(const struct episode *episode, const struct user_total *victim)
{
    const struct usual_op *usual = &episode->before[main_op(victim)];
    const bool were_alike = are_alike(user_request_kib(victim), usual->kib_s / usual->per_s, 4);
    return usual_is_known(usual) && were_alike ? usual->ms : UNKNOWN;
}

/* A log knows only bytes. */
static bool has_lost_speed(const struct subject *subject, const struct user_total *victim)
{
    const struct usual_op *usual = &subject->episode->before[main_op(victim)];
    return usual_is_known(usual) && victim->seconds >= subject->episode->matched_s / 2 &&
           user_moved_kib(victim) > 0 &&
           SLOWER_FACTOR * user_moved_kib(victim) / victim->seconds <= usual->kib_s;
}

/* A sync also waits for a place in the queue and for a flush, which are in no request of its own.
 */
static bool syncs_queue_behind(const struct user_total *culprit, const struct user_total *victim)
{
    const double sync_ms = 1000 * ratio(victim->waited_s, victim->syncs);
    return user_request_kib(culprit) >= LARGER_FACTOR * user_request_kib(victim) &&
           sync_ms >= QUEUED_MS && sync_ms >= QUEUED_SHARE * user_request_ms(culprit);
}

static bool is_slowed(const struct subject *subject, const struct user_total *culprit,
                      const struct user_total *victim)
{
    const struct load_shape device = load_shape(&subject->episode->load);
    const double ms = victim_ms(victim);
    const double before = before_ms(subject->episode, victim);
    if (victim->wait_known_s == 0)
        return !victim->is_kernel && has_lost_speed(subject, victim);
    if (!subject_has_waiter(subject, victim))
        return false;
    if (ms >= SLOWER_FACTOR * before)
        return true;
    if (victim->requests > 0 && ms < before * 1.5)
        return false;
    if (known(before) && main_op(victim) == OP_WRITE && syncs_queue_behind(culprit, victim))
        return true;
    const bool is_traced = victim->requests > 0 && culprit->requests > 0;
    const double victim_kib = is_traced ? user_request_kib(victim) : PAGE_KIB;
    const double culprit_kib = is_traced ? user_request_kib(culprit) : device.size_kib;
    const double culprit_ms = is_traced ? user_request_ms(culprit) : device.ms;
    if (culprit_kib >= LARGER_FACTOR * victim_kib && ms >= QUEUED_SHARE * culprit_ms)
        return true;
    return victim_kib <= SMALL_KIB &&
           (ms >= QUEUED_MS || subject->headroom->found == HEADROOM_NONE);
}

static double suspect_by_bytes(const struct user_total *program)
{
    return user_moved_kib(program);
}

static double suspect_by_requests(const struct user_total *program)
{
    return program->requests;
}

static void advise(const struct subject *subject, const struct user_total *culprit,
                   const struct user_total *victim, struct draft *draft)
{
    const double third_kib_s = user_moved_kib(culprit) / subject->episode->matched_s / 3;
    const bool is_own_helper =
        text_equal(culprit->command, victim->command) && !text_equal(culprit->name, victim->name);
    const struct advice_process process = {
        culprit->command, culprit->cgroup, culprit->pid,
        .can_be_limited = culprit->can_be_limited && !text_equal(culprit->cgroup, victim->cgroup)};
    if (is_own_helper || culprit->is_kernel)
        draft_advise(draft, "spread that work over more time, or give it storage of its own");
    else
        advise_limit(draft, &process, &subject->where, main_op(culprit), third_kib_s);
}

static void say_harm(const struct subject *subject, const struct user_total *victim,
                     struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const double before = before_ms(episode, victim);
    const char *requests = main_op(victim) == OP_READ ? "reads" : "writes";
    draft_say(draft, ". ");
    if (known(before))
        draft_say(draft, "Since %s, ", timestamp_clock(episode->worse_since).text);
    if (victim->wait_known_s == 0) {
        draft_say(draft, "%s moves %s, where all %s were %s", victim->name,
                  say_speed(user_moved_kib(victim) / victim->seconds).text, requests,
                  say_speed(episode->before[main_op(victim)].kib_s).text);
        return;
    }
    draft_say(draft, "%s's %s take %s%s", victim->name, requests,
              victim->requests > 0 ? "" : "at least ", say_ms(victim_ms(victim)).text);
    if (known(before))
        draft_say(draft, " instead of %s", say_ms(before).text);
    draft_say_waiting(draft, subject, victim);
}

static void describe(const struct subject *subject, const struct user_total *culprit,
                     const struct user_total *victim, struct draft *draft)
{
    const struct episode *episode = subject->episode;
    const struct usual_op *before = &episode->before[main_op(victim)];
    draft_name_process(draft, subject, culprit);
    draft_say(draft, "%s is slowing %s on %s. It %s %s%sat %s, %.0f%% of what %s moves",
              program_name_of(culprit).text, program_name_of(victim).text, subject->place,
              main_op(culprit) == OP_READ ? "reads" : "writes", draft->files,
              draft->file[0] != '\0' ? " " : "",
              say_speed(user_moved_kib(culprit) / episode->matched_s).text,
              min_known(100, 100 * user_moved_kib(culprit) / load_moved_kib(&episode->load)),
              episode->device);
    say_harm(subject, victim, draft);
    advise(subject, culprit, victim, draft);
    draft->is_much_worse = before->seconds >= ESTABLISHED_S &&
                           (victim->wait_known_s == 0 ||
                            victim_ms(victim) >= MUCH_WORSE_FACTOR * before_ms(episode, victim));
}

static bool judge_by(const struct subject *subject, suspicion *measure, struct draft *draft)
{
    const struct user_total *culprit = subject_most(subject, measure);
    const struct load *load = &subject->episode->load;
    const struct user_total whole = {.read_kib = load_moved_kib(load),
                                     .requests =
                                         load->requests[OP_READ] + load->requests[OP_WRITE]};
    const struct user_total *worst = NULL;
    if (culprit == NULL || measure(culprit) < LEAST_LOAD_SHARE * measure(&whole))
        return false;
    for (size_t i = 0; i < subject->programs.count; i++) {
        const struct user_total *program = &subject->programs.at[i];
        if (SLOWER_FACTOR * measure(program) > measure(culprit) ||
            !is_slowed(subject, culprit, program))
            continue;
        draft_add_victim(draft, subject, program);
        if (worst == NULL || program->waited_s > worst->waited_s)
            worst = program;
    }
    if (worst != NULL)
        describe(subject, culprit, worst, draft);
    return worst != NULL;
}

/* With no names to go by: a steady stream of small requests became slow when bulk of another kind
 * arrived. */
static bool judge_by_kinds(const struct subject *subject, enum op slowed, enum op bulk,
                           struct draft *draft)
{
    static const char *const words[OP_KINDS] = {"reads", "writes", "discards", "flushes"};
    const struct episode *episode = subject->episode;
    const struct usual_op *before = &episode->before[slowed];
    const struct op_figures now = load_mean(&episode->load, slowed);
    const struct op_figures other = load_mean(&episode->load, bulk);
    if (!usual_is_known(before) || before->requests < 5 * before->seconds ||
        now.size_kib > SMALL_KIB)
        return false;
    if (!(now.ms >= MUCH_WORSE_FACTOR * before->ms && in_flight(&now) >= IN_USE &&
          in_flight(&other) >= IN_USE &&
          other.kib_s >= MUCH_WORSE_FACTOR * episode->before[bulk].kib_s &&
          other.kib_s >= MUCH_WORSE_FACTOR * now.kib_s))
        return false;
    draft_say(draft,
              "Other %s are slowing the %s on %s. Since %s they run at %s, and %s take %s "
              "instead of %s",
              words[bulk], words[slowed], subject->place,
              timestamp_clock(episode->worse_since).text, say_speed(other.kib_s).text,
              words[slowed], say_ms(now.ms).text, say_ms(before->ms).text);
    draft_advise(draft, "find whose they are with 'sudo dmon why', or record with --trace");
    draft->is_much_worse = before->seconds >= ESTABLISHED_S;
    return true;
}

bool limit_contention(const struct subject *subject, struct draft *draft)
{
    if (subject->headroom->found == HEADROOM_SOME && !subject->episode->is_worse)
        return false;
    if (judge_by(subject, suspect_by_bytes, draft) || judge_by(subject, suspect_by_requests, draft))
        return true;
    if (subject->episode->sees_every_process && subject->programs.count > 0)
        return false;
    return judge_by_kinds(subject, OP_READ, OP_WRITE, draft) ||
           judge_by_kinds(subject, OP_WRITE, OP_READ, draft) ||
           judge_by_kinds(subject, OP_FLUSH, OP_WRITE, draft);
}
