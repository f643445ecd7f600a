#include "store/window.h"

bool window_place(struct window *window, struct moment from, struct moment to,
                  struct timestamp first, struct error *error)
{
    *window = (struct window){moment_with_day(from, first), moment_with_day(to, first),
                              .restart_ns = INT64_MAX};
    if (from.kind == MOMENT_NONE)
        return true;
    struct timestamp start = {moment_resolve(from, first), first.offset_s};
    const struct timestamp day_before = {start.ns - NS_PER_DAY, first.offset_s};
    const bool is_next_day = from.kind == MOMENT_OF_DAY &&
                             window->from.ns / NS_PER_DAY != clock_reading(first) / NS_PER_DAY;
    const bool ends_on_first_day = to.kind != MOMENT_NONE &&
                                   moment_resolve(to, day_before) >= first.ns &&
                                   moment_resolve(to, day_before) < start.ns;
    if (is_next_day && (to.kind == MOMENT_NONE || ends_on_first_day)) {
        if (to.kind == MOMENT_NONE)
            window->restart_ns = window->from.ns;
        window->from.ns -= NS_PER_DAY;
        start = day_before;
    }
    window->to = from.kind == MOMENT_EXACT ? to : moment_with_day(to, start);
    return to.kind == MOMENT_NONE || start.ns <= moment_resolve(to, start) ||
           fail_usage(error, "--to is before --from");
}

bool window_restarts_at(struct window *window, struct timestamp time)
{
    if (clock_reading(time) < window->restart_ns)
        return false;
    window->from.ns = window->restart_ns;
    window->restart_ns = INT64_MAX;
    return true;
}

/* How far the time is past the moment. */
static int64_t ns_past(struct moment moment, struct timestamp time)
{
    return (moment.kind == MOMENT_EXACT ? time.ns : clock_reading(time)) - moment.ns;
}

enum place window_take(struct window *window, struct timestamp time)
{
    if (time.ns < window->last_ns) /* files were joined */
        window_rewind(window);
    window->last_ns = time.ns;
    window->has_begun |= window->from.kind == MOMENT_NONE || ns_past(window->from, time) >= 0;
    if (!window->has_begun)
        return ns_past(window->from, time) >= -window->lead_in_ns ? PLACE_LEAD_IN : PLACE_OUTSIDE;
    /* Only now is it known what the clock showed at an exact --from. */
    window->to = moment_with_day(window->to, (struct timestamp){window->from.ns, time.offset_s});
    window->has_ended |= window->to.kind != MOMENT_NONE && ns_past(window->to, time) > 0;
    return window->has_ended ? PLACE_OUTSIDE : PLACE_INSIDE;
}

void window_rewind(struct window *window)
{
    window->has_begun = window->has_ended = false;
}
