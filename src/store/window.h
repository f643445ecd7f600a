/* --from and --to in a file, which is read from its start. A time without an offset is what the
 * samples' own clock showed. That clock may be set back an hour, so the period begins when it first
 * reaches --from, and ends when it first passes --to. */
#pragma once

#include "store/dates.h"
#include "util/error.h"

struct window {
    struct moment from, to;
    int64_t lead_in_ns;
    int64_t restart_ns; /* if the clock gets this far, --from meant this and not the first day's */
    int64_t last_ns;
    bool has_begun, has_ended;
};

enum place { PLACE_OUTSIDE, PLACE_LEAD_IN, PLACE_INSIDE };

/* A time of day is its first occurrence in the file. If the file begins after it, it is the next
 * day's, unless the file ends before that or --to shows that the first day is meant. */
bool window_place(struct window *window, struct moment from, struct moment to,
                  struct timestamp first, struct error *error);
/* True if the window now begins anew, so that what it has held was not meant. */
bool window_restarts_at(struct window *window, struct timestamp time);
/* Takes the time of each sample in turn. */
enum place window_take(struct window *window, struct timestamp time);
/* Before the samples of another file, which has a clock of its own. */
void window_rewind(struct window *window);
