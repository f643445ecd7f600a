/* A program waits for one request at a time, so latency sets its speed. */
#include "why/rules/rule.h"

/* A journal's commit overlaps a little with the writes that it follows. */
#define MOST_DEPTH 1.5
/* From this size on, the time may be the transfer's, which more requests at once would not cut. */
#define LARGE_KIB 128.0
#define LEAST_MOVED_SHARE 0.25

/* Those that make the load may be too short-lived to be seen, and a bystander is not to stand in.
 */
static const struct user_total *find_waiter(const struct subject *subject)
{
    const struct user_total *waiter = subject_most(subject, suspect_waiter);
    if (waiter == NULL || subject_has_waiter(subject, waiter) || waiter->glimpsed_s > 0)
        return waiter;
    const struct user_total *mover = subject_most(subject, suspect_mover);
    const double least_kib = LEAST_MOVED_SHARE * load_moved_kib(&subject->episode->load);
    if (user_moved_kib(waiter) >= least_kib)
        return waiter;
    return mover != NULL && user_moved_kib(mover) >= least_kib ? mover : NULL;
}

static void advise(const struct subject *subject, const struct user_total *waiter,
                   struct draft *draft)
{
    const bool syncs = (waiter != NULL && waiter->syncs > 0) ||
                       load_shape(&subject->episode->load).flushes_per_op >= 0.1;
    if (syncs)
        draft_advise(draft, "put more work into each sync, or use storage with a lower latency");
    else
        draft_advise(draft, "make several requests at once, or larger ones, or use storage with a "
                            "lower latency");
}

bool limit_serial(const struct subject *subject, struct draft *draft)
{
    const struct load *load = &subject->episode->load;
    const struct load_shape shape = load_shape(load);
    const struct user_total *waiter = find_waiter(subject);
    const bool has_room = subject->headroom->found == HEADROOM_SOME;
    if (!has_room && !(shape.depth <= MOST_DEPTH && shape.size_kib < LARGE_KIB))
        return false;
    draft_name_process(draft, subject, waiter);
    draft_say(draft, "%s waits for ", waiter != NULL ? program_name_of(waiter).text : "The load");
    if (shape.depth <= MOST_DEPTH)
        draft_say(draft, "one request at a time");
    else
        draft_say(draft, "%s requests at a time", say_number(rounded(shape.depth)).text);
    draft_say(draft,
              " on %s, so latency sets its speed. The %s%s%s take %s each for %s, which makes %s",
              subject->place, say_requests(shape.read_share), draft->file[0] != '\0' ? " of " : "",
              draft->files, say_ms(shape.ms).text, say_bytes(1024 * shape.size_kib).text,
              say_throughput(load).text);
    if (waiter != NULL)
        draft_say_waiting(draft, subject, waiter);
    if (subject->headroom->found != HEADROOM_UNTRIED)
        draft_say(draft, ". %s", subject->headroom->evidence);
    draft_say_layer(draft, subject);
    advise(subject, waiter, draft);
    return true;
}
