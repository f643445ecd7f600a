/* --from and --to in a log or a capture, which is read from its start. */
#pragma once

#include "store/dates.h"
#include "util/error.h"

struct window {
    struct moment from, to;
    struct timestamp first; /* the time of the file's first sample */
    int64_t from_ns, to_ns;
    int64_t restart_ns; /* if the file gets this far, --from meant this and not the first day's */
};

/* A time of day is its first occurrence in the file. If the file begins after it, it is the next
 * day's, unless the file ends before that or --to shows that the first day is meant. */
bool window_place(struct window *window, struct moment from, struct moment to,
                  struct timestamp first, struct error *error);
/* True if the window now begins anew, so that what it has held was not meant. */
bool window_restarts_at(struct window *window, struct timestamp time);
bool window_holds(const struct window *window, struct timestamp time);
