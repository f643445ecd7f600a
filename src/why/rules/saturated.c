/* More requests bring only more waiting. Being busy does not show that: it takes two depths to
 * compare, from the device's own past or from a probe. */
#include "why/rules/rule.h"

#define LEAST_BUSY_PCT 75.0
#define MUCH_WORSE_FACTOR 4.0
#define ESTABLISHED_S 2.4
/* A drive's own limit wavers, and is no round number. */
#define MOST_QUOTA_SPREAD 0.04
#define MOST_QUOTA_ERROR 0.01

static bool is_round(double figure)
{
    static const double round_ones[] = {1, 1.2, 1.25, 1.5, 1.6, 2, 2.5, 3, 4, 5, 6, 7.5, 8, 10};
    while (figure >= 10 && isfinite(figure))
        figure /= 10;
    for (size_t i = 0; i < COUNT_OF(round_ones); i++)
        if (fabs(figure / round_ones[i] - 1) <= MOST_QUOTA_ERROR)
            return true;
    return false;
}

static bool is_steady(double mean, double mean_square)
{
    return mean_square - mean * mean <= MOST_QUOTA_SPREAD * MOST_QUOTA_SPREAD * mean * mean;
}

/* A device that serves one request at a time does no fewer a second under a longer queue. */
static const char *quota_of(const struct load *load, const struct past_load *shallower)
{
    const struct load_shape shape = load_shape(load);
    const double kib_s = load_moved_kib(load) / load->seconds;
    const bool is_held_back = shallower != NULL && 1000 / shape.ops_s >= 2 * shallower->shape.ms &&
                              are_alike(shape.size_kib, shallower->shape.size_kib, 1.25);
    if (is_steady(shape.ops_s, load->ops_squares / load->seconds) &&
        (is_round(shape.ops_s) || is_held_back))
        return "ops/s";
    const bool is_round_speed = is_round(kib_s / 1024) || is_round(kib_s * 1024 / 1e6);
    return is_steady(kib_s, load->kib_squares / load->seconds) && is_round_speed ? "MB/s" : NULL;
}

/* Whoever writes in the background feels nothing of a longer queue. */
static bool is_felt(const struct load *load)
{
    return load->time_s[OP_READ] + load->time_s[OP_FLUSH] >= IN_USE * load->seconds ||
           load->written_back_kib < load->kib[OP_WRITE] / 2;
}

bool limit_saturated(const struct subject *subject, struct draft *draft)
{
    const struct load *load = &subject->episode->load;
    const struct load_shape shape = load_shape(load);
    const struct past_load *shallower =
        subject->baseline != NULL ? baseline_shallower(subject->baseline, &shape) : NULL;
    const bool is_probed = subject->headroom->found == HEADROOM_NONE;
    const bool is_busy = shape.busy_pct >= LEAST_BUSY_PCT || subject->episode->type == TYPE_NFS;
    if (!is_busy || subject->headroom->found == HEADROOM_SOME || (shallower == NULL && !is_probed))
        return false;
    const char *quota = quota_of(load, shallower);
    draft_say(draft, "%s is saturated at %s", subject->place, say_throughput(load).text);
    draft_say_main_user(draft, subject);
    draft_add_other_waiters(draft, subject, subject_most(subject, suspect_mover));
    if (is_probed)
        draft_say(draft, ". %s", subject->headroom->evidence);
    if (shallower != NULL)
        draft_say(draft, ". With %s in flight a request takes %s; with %s it took %s, at %s ops/s",
                  say_number(rounded(shape.depth)).text, say_ms(shape.ms).text,
                  say_number(rounded(shallower->shape.depth)).text,
                  say_ms(shallower->shape.ms).text, say_number(shallower->shape.ops_s).text);
    draft_say_layer(draft, subject);
    if (quota != NULL) {
        draft_say(draft, ". So even a rate looks like a quota on %s", quota);
        draft_advise(draft, "see what the volume and its machine are allowed, and raise that; or "
                            "ask less of it");
    } else {
        draft_advise(draft, "ask less of it, or spread the load over more or faster disks");
    }
    draft->is_much_worse = shallower != NULL && shallower->seconds >= ESTABLISHED_S &&
                           shape.ms >= MUCH_WORSE_FACTOR * shallower->shape.ms && is_felt(load);
    return true;
}
