#include "store/window.h"

static int64_t end_after(struct moment to, struct timestamp start)
{
    return to.kind == MOMENT_NONE ? INT64_MAX : moment_resolve(to, start);
}

bool window_place(struct window *window, struct moment from, struct moment to,
                  struct timestamp first, struct error *error)
{
    *window = (struct window){from, to, first, INT64_MIN, end_after(to, first), INT64_MAX};
    if (from.kind == MOMENT_NONE)
        return true;
    struct timestamp start = {moment_resolve(from, first), first.offset_s};
    const struct timestamp day_before = {start.ns - NS_PER_DAY, first.offset_s};
    const int64_t offset_ns = first.offset_s * NS_PER_S;
    const bool is_next_day = from.kind == MOMENT_OF_DAY && (start.ns + offset_ns) / NS_PER_DAY !=
                                                               (first.ns + offset_ns) / NS_PER_DAY;
    if (is_next_day && end_after(to, day_before) >= first.ns) {
        window->restart_ns = to.kind == MOMENT_NONE ? start.ns : INT64_MAX;
        start = day_before;
    }
    window->from_ns = start.ns;
    window->to_ns = end_after(to, start);
    return window->from_ns <= window->to_ns || fail_usage(error, "--to is before --from");
}

/* The window is in the file's first offset, but a time without one means what the clock showed,
 * also after it has changed for the summer. */
static int64_t as_meant(const struct window *window, struct moment bound, struct timestamp time)
{
    return time.ns +
           (bound.kind == MOMENT_EXACT ? 0 : time.offset_s - window->first.offset_s) * NS_PER_S;
}

bool window_restarts_at(struct window *window, struct timestamp time)
{
    if (as_meant(window, window->from, time) < window->restart_ns)
        return false;
    window->from_ns = window->restart_ns;
    window->restart_ns = INT64_MAX;
    return true;
}

bool window_holds(const struct window *window, struct timestamp time)
{
    return as_meant(window, window->from, time) >= window->from_ns &&
           as_meant(window, window->to, time) <= window->to_ns;
}
