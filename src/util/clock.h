/* The machine's clocks, in nanoseconds. */
#pragma once

#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include "util/base.h"

static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        abort(); /* only an invalid clock can fail */
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* Stands still in a suspend, as the disks' counters do, and ignores steps of the wall clock. */
static inline int64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline int64_t clock_wall_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME);
}

static inline struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S};
}

static inline void clock_pause(int64_t ns)
{
    const struct timespec time = timespec_of(ns);
    (void)nanosleep(&time, NULL); /* only a signal cuts it short, and the caller looks for those */
}

static inline double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* For poll: the milliseconds left until a deadline, rounded up. */
static inline int clock_ms_until(int64_t deadline_ns)
{
    const int64_t left_ms = (deadline_ns - clock_now_ns()) / NS_PER_MS + 1;
    return (int)CLAMP(left_ms, 0, INT32_MAX);
}
