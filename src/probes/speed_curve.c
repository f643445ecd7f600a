#include "probes/speed_curve.h"

#include "util/clock.h"

/* After a cliff the speed is at most this share of that before, and in each third of the time at
 * most the second, so that a stall which passes is none. */
#define CLIFF_SHARE 0.7
#define THIRD_SHARE 0.8
/* The burst must gain as much as so many seconds at the later speed, and so many queues' worth. */
#define LEAST_GAIN_S 0.2
#define LEAST_GAIN_QUEUES 3
/* What follows it must last so long, and have so many points. */
#define LEAST_AFTER_S 0.3
enum { THIRDS = 3, LEAST_AFTER_POINTS = 2 * THIRDS, REFINEMENTS = 3 };

struct point {
    double seconds, bytes; /* since the start */
};

void speed_curve_add(struct speed_curve *curve, int64_t at_ns, uint64_t bytes)
{
    const int64_t tick = CLAMP(at_ns / (curve->length_ns / CURVE_TICKS + 1), 0, CURVE_TICKS - 1);
    curve->ticks[tick].last_ns = MAX(curve->ticks[tick].last_ns, at_ns);
    curve->ticks[tick].bytes += bytes;
}

void speed_curve_merge(struct speed_curve *into, const struct speed_curve *from)
{
    for (size_t i = 0; i < CURVE_TICKS; i++)
        if (from->ticks[i].bytes > 0)
            speed_curve_add(into, from->ticks[i].last_ns, from->ticks[i].bytes);
}

/* Returns the index of the last. The first is the start. */
static size_t add_up(const struct speed_curve *curve, struct point points[CURVE_TICKS + 1])
{
    size_t last = 0;
    points[0] = (struct point){0, 0};
    for (size_t i = 0; i < CURVE_TICKS; i++) {
        if (curve->ticks[i].bytes == 0)
            continue;
        points[last + 1] = (struct point){seconds_of(curve->ticks[i].last_ns),
                                          points[last].bytes + (double)curve->ticks[i].bytes};
        last++;
    }
    return last;
}

static double speed_between(struct point from, struct point to)
{
    return ratio(to.bytes - from.bytes, to.seconds - from.seconds);
}

static double lead_of(struct point point, double speed)
{
    return point.bytes - speed * point.seconds;
}

/* Where it was furthest ahead of that speed: faster up to there, and slower from there. */
static size_t furthest_ahead(const struct point *points, size_t last, double speed)
{
    size_t best = 0;
    for (size_t i = 1; i < last; i++)
        if (lead_of(points[i], speed) > lead_of(points[best], speed))
            best = i;
    return best;
}

/* The mean gives a first guess. It is close to one of the two speeds if the other is brief, and
 * noise then moves the knee far, so the guess is mended with the speed halfway between them. */
static size_t find_knee(const struct point *points, size_t last)
{
    size_t knee = furthest_ahead(points, last, speed_between(points[0], points[last]));
    for (int i = 0; i < REFINEMENTS && knee > 0; i++) {
        const double before = speed_between(points[0], points[knee]);
        const double after = speed_between(points[knee], points[last]);
        knee = furthest_ahead(points, last, (before + after) / 2);
    }
    return knee;
}

/* The thirds are by points, not by time, so that none is empty. */
static bool stays_below(const struct point *points, size_t count, double speed)
{
    for (size_t third = 0; third < THIRDS; third++)
        if (speed_between(points[count * third / THIRDS], points[count * (third + 1) / THIRDS]) >
            speed)
            return false;
    return true;
}

static bool is_cliff(const struct point *points, size_t knee, size_t last, double in_flight_bytes)
{
    if (knee == 0 || last - knee < LEAST_AFTER_POINTS)
        return false;
    const double before = speed_between(points[0], points[knee]);
    const double after = speed_between(points[knee], points[last]);
    const double least_gain = max_known(LEAST_GAIN_S * after, LEAST_GAIN_QUEUES * in_flight_bytes);
    return after <= CLIFF_SHARE * before && lead_of(points[knee], after) >= least_gain &&
           points[last].seconds - points[knee].seconds >= LEAST_AFTER_S &&
           stays_below(points + knee, last - knee, THIRD_SHARE * before);
}

struct cliff speed_curve_find_cliff(const struct speed_curve *curve, double in_flight_bytes)
{
    struct point points[CURVE_TICKS + 1];
    const size_t last = add_up(curve, points);
    const size_t knee = find_knee(points, last);
    if (is_cliff(points, knee, last, in_flight_bytes))
        return (struct cliff){speed_between(points[0], points[knee]) / 1024,
                              speed_between(points[knee], points[last]) / 1024, points[knee].bytes,
                              points[knee].seconds};
    const double mean_kib_s = speed_between(points[0], points[last]) / 1024;
    return (struct cliff){mean_kib_s, mean_kib_s, UNKNOWN, UNKNOWN};
}
