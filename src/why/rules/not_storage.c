/* No device has a cause. Either nothing waits for storage, or it waits above the devices. */
#include "why/inquiry.h"
#include "why/rules/rule.h"

#define LEAST_WAITING_SHARE 0.5

static void describe_wait(const struct subject *subject, const struct user_total *waiter,
                          struct draft *draft)
{
    draft_say(draft, "%s waits %.0f%% of the time, and no device that was watched accounts for it",
              program_name_of(waiter).text, subject_wait_pct(subject, waiter));
    draft_add_victim(draft, subject, waiter);
    draft_advise(draft,
                 "see what on with 'sudo dmon --view procs'; it may be a lock, a FUSE daemon, "
                 "a server or another device");
}

static void describe_focus(const struct inquiry *inquiry, struct draft *draft)
{
    const struct overview *seen = &inquiry->overview;
    draft_say(draft, "It is not storage. %s waited for it %.0f%% of %s", inquiry->focus_name,
              min_known(100, 100 * seen->waited_s / seen->seconds),
              say_seconds(seen->seconds).text);
    if (known(inquiry->focus_cpu_pct))
        draft_say(draft, ", and used %.0f%% of a CPU", inquiry->focus_cpu_pct);
    if (inquiry->focus_cpu_pct >= 50)
        draft_advise(draft, "profile its use of the CPU, as with perf top");
    else
        draft_advise(draft,
                     "look at the CPU, its locks, the network and the programs that it calls");
}

static void describe_blindness(const struct inquiry *inquiry, struct draft *draft)
{
    draft_say(draft, "What %s waits for cannot be told: no process was seen for %s",
              inquiry->focus_name, say_seconds(rounded(inquiry->overview.blind_s)).text);
    draft_advise(draft, "run 'dmon why' for the whole machine");
}

static void describe_rest(const struct overview *seen, struct draft *draft)
{
    const double busy_pct = seen->busiest_pct_s / seen->seconds;
    draft_say(draft, "It is not storage. %s waited for it in %s",
              busy_pct >= 1 ? "Little" : "Nothing", say_seconds(seen->seconds).text);
    if (busy_pct >= 1)
        draft_say(draft, ", and no device was over %.0f%% busy on average", ceil(busy_pct));
    draft_advise(draft, "look at the CPU, locks and the network; if the slowness comes and goes, "
                        "watch longer with --time, or record");
}

void fallback_write(struct inquiry *inquiry)
{
    struct overview *seen = &inquiry->overview;
    struct episode whole = {.matched_s = seen->seconds, .users = seen->users};
    struct finding *finding = &inquiry->fallback;
    struct draft draft = {.is_much_worse = false};
    struct subject subject;
    subject_prepare(&subject, &whole);
    const struct user_total *waiter = subject_most(&subject, suspect_waiter);
    const bool waits = waiter != NULL && waiter->waited_s >= LEAST_WAITING_SHARE * seen->seconds;
    const bool is_blind = inquiry->focus_name != NULL && 2 * seen->blind_s >= seen->seconds;
    finding->kind = is_blind ? KIND_busy : KIND_not_storage;
    if (waits)
        describe_wait(&subject, waiter, &draft);
    else if (is_blind)
        describe_blindness(inquiry, &draft);
    else if (inquiry->focus_name != NULL)
        describe_focus(inquiry, &draft);
    else
        describe_rest(seen, &draft);
    finding->kind = waits ? KIND_blocked : finding->kind;
    finding->start = seen->start;
    finding->end = seen->end;
    finding_write(finding, &draft);
}
