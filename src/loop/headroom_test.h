/* The test for headroom, for `why --probe` and for the screen's key: which device to load and how,
 * and what its samples then show. */
#pragma once

#include "loop/monitor.h"
#include "probes/headroom.h"
#include "why/inquiry.h"

#define HEADROOM_TEST_NS (2 * NS_PER_S)

/* A zeroed one has no plan. */
struct headroom_test {
    struct headroom_plan plan;
    struct headroom_probe probe;
    struct headroom_trial trial;
    bool is_running;
};

/* For the weightiest cause of a reached verdict that the test could settle; fails if it has none.
 */
bool headroom_test_plan(struct headroom_test *test, const struct inquiry *inquiry,
                        struct error *error);
/* "sdb for 2 s with 2 direct reads of 4 kB at a time; nothing is written" */
void headroom_test_describe(const struct headroom_test *test, char *text, size_t size);
bool headroom_test_start(struct headroom_test *test, struct error *error);
void headroom_test_take(struct headroom_test *test, const struct frame *frame);
/* Notes what was found in the monitor's next sample, where `why` and a recording get it. */
bool headroom_test_judge(struct headroom_test *test, struct monitor *monitor,
                         struct headroom *found, struct error *error);
void headroom_test_stop(struct headroom_test *test);
