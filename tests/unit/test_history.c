/* What is kept in bounded memory: recent frames, long trends, and the times of single requests. */
#include "unit.h"

#include "model/histogram.h"
#include "model/history.h"
#include "model/tables/files.h"
#include "model/trends.h"
#include "scene.h"
#include "util/random.h"
#include "util/text.h"

static void take_reads(struct trends *trends, int64_t second, const char *device, const char *id,
                       double kib_s)
{
    struct frame frame = {.time = {second * NS_PER_S, 0}, .interval_s = 1};
    struct disk_row *row = frame_add(&frame, device, TYPE_DISK);
    row->id = id;
    row->ops_s = row->op[OP_READ].kib_s = kib_s;
    trends_take(trends, &frame);
    frame_free(&frame);
}

static double peak_of(const struct trends *trends, const char *device, enum span span)
{
    double peaks[TREND_SLOTS];
    double peak = UNKNOWN;
    trends_read(trends, device, schema_find(&disk_schema, "read_kib_s"), span, trends->last_ns,
                peaks);
    for (size_t i = 0; i < TREND_SLOTS; i++)
        peak = max_known(peak, peaks[i]);
    return peak;
}

TEST(a_spike_stays_for_an_hour_and_for_a_day_and_then_goes)
{
    struct trends trends = {0};
    for (int64_t second = 1; second <= 90000; second++) {
        take_reads(&trends, second, "sda", "one", second == 100 ? 900 : 1);
        if (second % 3000 != 0)
            continue;
        assert_true(peak_of(&trends, "sda", SPAN_HOUR) == (second < 3700 ? 900 : 1));
        assert_true(peak_of(&trends, "sda", SPAN_DAY) == (second < 86500 ? 900 : 1));
    }
    trends_clear(&trends);
}

TEST(a_trend_is_neither_another_disks_nor_the_futures)
{
    struct trends trends = {0};
    take_reads(&trends, 5000, "sda", "one", 900);
    take_reads(&trends, 5001, "sda", "two", 7);
    assert_true(peak_of(&trends, "sda", SPAN_HOUR) == 7);
    take_reads(&trends, 4000, "sda", "two", 3);
    assert_true(peak_of(&trends, "sda", SPAN_HOUR) == 3);
    trends_clear(&trends);
}

TEST(trends_are_bounded_and_make_way_for_new_devices)
{
    struct trends trends = {0};
    char name[16];
    for (int i = 0; i < 2 * MOST_TRENDS; i++) {
        text_format(name, sizeof name, "sd%d", i);
        take_reads(&trends, 10, name, NULL, 1);
    }
    assert_int_equal(trends.devices.count, MOST_TRENDS);
    assert_false(known(peak_of(&trends, name, SPAN_HOUR)));
    take_reads(&trends, 11, "sd0", NULL, 3); /* the others have gone */
    take_reads(&trends, 12, name, NULL, 2);
    assert_int_equal(trends.devices.count, 2);
    assert_true(peak_of(&trends, "sd0", SPAN_HOUR) == 3);
    assert_true(peak_of(&trends, name, SPAN_HOUR) == 2);
    trends_clear(&trends);
}

TEST(the_last_frames_come_back_unchanged)
{
    static struct history history, copy;
    struct scene scene = {0};
    struct frame loaded = {0};
    struct disk_row row;
    size_t hint = 1;
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    scene_sample(&scene, 1);
    for (uint32_t i = 0; i < HISTORY_FRAMES + 50; i++) {
        scene_complete(sda, OP_WRITE, i, 1);
        scene_sample(&scene, 1);
        frame_add_event(&scene.frame, "mark", "here");
        history_add(&history, &scene.frame);
        history_load(&history, i, &loaded);
        assert_frames_equal(&loaded, &scene.frame);
        const struct event_row *event = table_row(frame_table(&loaded, &event_schema), 0);
        assert_string_equal(event->text, "here");
        assert_int_equal(event->start.ns, scene.frame.time.ns);
    }
    history_add_all(&copy, &history);
    history_clear(&history);
    assert_int_equal(history.bytes, 0);
    assert_null(history_table(&copy, 49, &disk_schema));
    assert_false(packed_table_find(history_table(&copy, 50, &disk_schema), "sdb", &hint, &row));
    assert_true(packed_table_find(history_table(&copy, 50, &disk_schema), "sda", &hint, &row));
    assert_figure(row.ops_s, 50);
    assert_false(history_gap_before(&copy, 51));
    history_clear(&copy);
    frame_free(&loaded);
    scene_free(&scene);
}

TEST(large_frames_shorten_the_history)
{
    static struct history history;
    struct frame frame = {0};
    for (int i = 0; i < 10000; i++)
        frame_add(&frame, "loop1000", TYPE_LOOP)->ops_s = i;
    for (int i = 0; i < 60; i++) {
        disk_at(&frame, 0)->ops_s = i;
        history_add(&history, &frame);
    }
    assert_in_range(history.end - history.first, 2, 59);
    assert_in_range(history.bytes, MIB, 16 * MIB);
    history_clear(&history);
    frame_free(&frame);
}

TEST(a_table_that_stays_the_same_is_kept_once)
{
    static struct history history;
    struct frame frame = {0};
    for (int i = 0; i < 1000; i++)
        ((struct file_row *)frame_add_row(&frame, &cached_file_schema))->path = "/srv/data";
    history_add(&history, &frame);
    const size_t once = history.bytes;
    for (int i = 0; i < 2 * HISTORY_FRAMES; i++) {
        frame.time.ns += NS_PER_S;
        history_add(&history, &frame);
    }
    assert_in_range(history.bytes, once, once + 1000);
    history_load(&history, history.end - 1, &frame);
    const struct file_row *file = table_row(frame_table(&frame, &cached_file_schema), 999);
    assert_string_equal(file->path, "/srv/data");
    assert_int_equal(file->time.ns, frame.time.ns);
    assert_unknown(file->cached_bytes);
    history_clear(&history);
    frame_free(&frame);
}

TEST(missing_or_reversed_time_is_a_gap)
{
    const struct timestamp start = {NS_PER_S + NS_PER_MS, 0};
    assert_false(is_gap(start, (struct timestamp){start.ns + NS_PER_S, 0}, 1));
    assert_true(is_gap(start, (struct timestamp){start.ns + 2 * NS_PER_S, 0}, 1));
    assert_true(is_gap(start, (struct timestamp){start.ns - 1, 0}, 1));
}

TEST(percentiles_are_within_a_thirty_second)
{
    uint64_t random = 1;
    /* From 256 ns, below which the unit of 16 ns is the bound, to 4.6 minutes. */
    for (int i = 0; i < 20000; i++) {
        const uint64_t ns = 256 + (random_next(&random) >> (26 + i % 38));
        struct histogram histogram = {0};
        histogram_add(&histogram, 0);
        histogram_add(&histogram, ns);
        histogram_add(&histogram, 3600 * NS_PER_S);
        assert_near(histogram_percentile_ns(&histogram, 50), ns, (double)ns / 32);
    }
}

TEST(merged_histograms_keep_every_request)
{
    struct histogram fast = {0};
    struct histogram all = {0};
    struct histogram_bar bars[7];
    assert_unknown(histogram_percentile_ns(&all, 50));
    assert_int_equal(histogram_bars(&all, bars, COUNT_OF(bars)), 0);
    for (int i = 0; i < 99; i++)
        histogram_add(&fast, 100000);
    histogram_add(&all, NS_PER_S);
    histogram_merge(&all, &fast);
    assert_int_equal(all.min_ns, 100000);
    assert_near(histogram_percentile_ns(&all, 99), 1e5, 1e5 / 32);
    assert_near(histogram_percentile_ns(&all, 99.1), 1e9, 1e9 / 32);
    const size_t count = histogram_bars(&all, bars, COUNT_OF(bars));
    assert_in_range(count, 2, COUNT_OF(bars));
    assert_int_equal(bars[0].count, 99);
    assert_int_equal(bars[count - 1].count, 1);
}

int main(void)
{
    const struct CMUnitTest history[] = {
        cmocka_unit_test(the_last_frames_come_back_unchanged),
        cmocka_unit_test(large_frames_shorten_the_history),
        cmocka_unit_test(a_table_that_stays_the_same_is_kept_once),
        cmocka_unit_test(a_spike_stays_for_an_hour_and_for_a_day_and_then_goes),
        cmocka_unit_test(a_trend_is_neither_another_disks_nor_the_futures),
        cmocka_unit_test(trends_are_bounded_and_make_way_for_new_devices),
        cmocka_unit_test(missing_or_reversed_time_is_a_gap),
        cmocka_unit_test(percentiles_are_within_a_thirty_second),
        cmocka_unit_test(merged_histograms_keep_every_request),
    };
    return cmocka_run_group_tests(history, NULL, NULL);
}
