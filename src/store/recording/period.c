#include "store/recording/period.h"

#include "model/tables/disks.h"

/* Goes through the times of the disks' rows, from one segment on. */
struct times {
    const struct listed_folder *folder;
    size_t next_segment;
    struct table_file file;
};

static bool next_time(struct times *times, struct timestamp *time)
{
    while (!table_file_has_row(&times->file)) {
        table_file_close(&times->file);
        if (times->next_segment == times->folder->segments.count)
            return false;
        table_file_open(&times->file, times->folder, times->next_segment++, &disk_schema, NULL);
    }
    *time = times->file.rows.time;
    table_reader_skip(&times->file.rows);
    return true;
}

/* The first sample from the segment on that holds the moment; a time of 0 if there is none. */
static struct timestamp sample_near(const struct listed_folder *folder, int64_t ns)
{
    struct times times = {.folder = folder, .next_segment = segment_at(&folder->segments, ns)};
    struct timestamp time = {0};
    next_time(&times, &time);
    table_file_close(&times.file);
    return time;
}

bool period_of_all(const struct listed_folder *folder, struct timestamp *first,
                   struct timestamp *last)
{
    *first = *last = sample_near(folder, 0);
    bool found = false;
    for (size_t segment = folder->segments.count; first->ns > 0 && !found && segment-- > 0;) {
        struct times times = {.folder = folder, .next_segment = segment};
        while (next_time(&times, last))
            found = true;
    }
    return found;
}

/* When the samples' own clock first showed the reading, from `after_ns` on. The clock is at most 14
 * hours ahead of UTC and 12 behind, and the samples at those two ends tell where to start. */
static int64_t when_clock_showed(const struct listed_folder *folder, int64_t reading_ns,
                                 int64_t after_ns)
{
    struct timestamp time = sample_near(folder, reading_ns - 14 * NS_PER_HOUR);
    const struct timestamp late = sample_near(folder, reading_ns + 12 * NS_PER_HOUR);
    if (late.ns > 0)
        time.offset_s = MAX(time.offset_s, late.offset_s);
    const int64_t earliest_ns = MAX(reading_ns - time.offset_s * NS_PER_S, after_ns);
    struct times times = {.folder = folder,
                          .next_segment = segment_at(&folder->segments, earliest_ns)};
    int64_t not_before_ns = 0; /* for a reading that the clock skipped */
    while (next_time(&times, &time) && (time.ns < after_ns || clock_reading(time) < reading_ns))
        not_before_ns = time.ns >= after_ns ? time.ns + 1 : 0;
    table_file_close(&times.file);
    return MAX(reading_ns - time.offset_s * NS_PER_S, not_before_ns);
}

/* Last night matters more than the first. But a time of day that comes only after the recording's
 * end is not taken for that of the day before its start. */
static void choose_days(const struct listed_folder *folder, struct moment *from, struct moment *to)
{
    struct timestamp first;
    struct timestamp last;
    period_of_all(folder, &first, &last);
    const struct timestamp day_before = {MAX(last.ns - NS_PER_DAY + 1, 0), last.offset_s};
    struct timestamp start = first.ns > day_before.ns ? first : day_before;
    if (from->kind != MOMENT_NONE) {
        start = (struct timestamp){moment_resolve(*from, day_before), last.offset_s};
        const bool reaches_in = to->kind != MOMENT_NONE && moment_resolve(*to, start) >= first.ns;
        if (start.ns < first.ns - NS_PER_DAY / 2 && !reaches_in)
            start.ns += NS_PER_DAY;
        *from = (struct moment){MOMENT_LOCAL, clock_reading(start)};
    }
    *to = moment_with_day(*to, start);
}

bool period_find(const struct listed_folder *folder, struct moment from, struct moment to,
                 struct period *period, struct error *error)
{
    *period = (struct period){0, INT64_MAX};
    if (from.kind == MOMENT_OF_DAY || (to.kind == MOMENT_OF_DAY && from.kind == MOMENT_NONE))
        choose_days(folder, &from, &to);
    if (from.kind != MOMENT_NONE)
        period->from_ns =
            from.kind == MOMENT_EXACT ? from.ns : when_clock_showed(folder, from.ns, 0);
    if (to.kind == MOMENT_OF_DAY) {
        const int32_t offset_s =
            from.kind == MOMENT_EXACT ? sample_near(folder, from.ns).offset_s : 0;
        to = moment_with_day(to, (struct timestamp){from.ns, offset_s});
    }
    if (to.kind == MOMENT_EXACT)
        period->to_ns = to.ns;
    else if (to.kind == MOMENT_LOCAL)
        period->to_ns = when_clock_showed(folder, to.ns + 1, period->from_ns) - 1;
    const bool is_reversed =
        from.kind == to.kind ? to.ns < from.ns : period->to_ns < period->from_ns;
    return !is_reversed || fail_usage(error, "--to is before --from");
}
