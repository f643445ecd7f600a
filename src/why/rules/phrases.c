#include "why/rules/rule.h"

/* One that moves less is a bystander, beside programs that are not seen or not placed. */
#define LEAST_MAIN_SHARE 0.25

struct clause say_throughput(const struct load *load)
{
    struct clause clause = {""};
    const double requests = load->requests[OP_READ] + load->requests[OP_WRITE];
    text_format(clause.text, sizeof clause.text, "%s ops/s and %s",
                say_number(ratio(requests, load->seconds)).text,
                say_speed(ratio(load_moved_kib(load), load->seconds)).text);
    return clause;
}

const char *say_requests(double read_share)
{
    if (read_share >= 0.8)
        return "reads";
    return read_share <= 0.2 ? "writes" : "requests";
}

struct phrase say_ms(double ms)
{
    return say_seconds(ms / 1000);
}

void draft_say_waiting(struct draft *draft, const struct subject *subject,
                       const struct user_total *program)
{
    const double wait_pct = subject_wait_pct(subject, program);
    if (wait_pct >= 1)
        draft_say(draft, ", and it waits %.0f%% of the time", wait_pct);
}

void draft_say_main_user(struct draft *draft, const struct subject *subject)
{
    const struct user_total *user = subject_most(subject, suspect_mover);
    if (user == NULL)
        return;
    const double share = ratio(user_moved_kib(user), load_moved_kib(&subject->episode->load));
    if (!(share >= LEAST_MAIN_SHARE))
        return;
    draft_name_process(draft, subject, user);
    draft_say(draft, ". %s moves %.0f%% of that", program_name_of(user).text,
              min_known(100, 100 * share));
    if (draft->file[0] != '\0')
        draft_say(draft, ", in %s", draft->files);
}

void draft_say_layer(struct draft *draft, const struct subject *subject)
{
    if (subject->episode->adds_time)
        draft_say(draft, ". The time is added in %s itself, since what is under it is far quicker",
                  subject->episode->device);
}
