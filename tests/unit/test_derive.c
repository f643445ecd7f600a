#include "unit.h"

#include "model/delta.h"
#include "scene.h"

TEST(rates_use_the_measured_interval)
{
    struct scene scene = {0};
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    assert_false(scene_sample(&scene, 1));
    scene_complete(sda, OP_READ, 100, 2);
    scene_complete(sda, OP_WRITE, 50, 8);
    scene_complete(sda, OP_FLUSH, 10, 0);
    assert_true(scene_sample(&scene, 2));
    const struct disk_row *row = scene_row(&scene, "sda");
    assert_figure(row->ops_s, 75);
    assert_figure(row->kib_s, 300);
    assert_figure(row->op_ms, 4);
    assert_figure(row->busy_pct, 30);
    assert_figure(row->avg_queue, 0.3);
    assert_figure(row->op[OP_READ].size_kib, 4);
    assert_figure(row->op[OP_FLUSH].per_s, 5);
    assert_unknown(row->op[OP_DISCARD].ms);
    scene_free(&scene);
}

TEST(time_that_does_not_advance_starts_afresh)
{
    struct scene scene = {0};
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    scene_sample(&scene, 5);
    for (int step = 0; step >= -1; step--) {
        scene_complete(sda, OP_READ, 10, 1);
        assert_false(scene_sample(&scene, step));
        assert_unknown(scene_row(&scene, "total")->ops_s);
    }
    scene_free(&scene);
}

TEST(times_wrap_but_do_not_step_back)
{
    struct counters before = {.counted = COUNTED_TIMES, .busy_ms = UINT32_MAX - 4, .queue_ms = 9};
    struct counters after = {.counted = COUNTED_TIMES, .busy_ms = 5, .queue_ms = 8};
    const struct delta delta = delta_between(&before, &after);
    assert_figure(delta.busy_ms, 10);
    assert_unknown(delta.queue_ms);
    assert_unknown(delta.op[OP_DISCARD].requests);
    assert_false(counters_restarted(&before, &after));
    before.op[OP_WRITE].sectors = 1;
    assert_true(counters_restarted(&before, &after));
}

TEST(an_array_that_keeps_no_time_has_none)
{
    const struct counters before = {.counted = COUNTED_FLUSHES};
    const struct counters after = {.counted = COUNTED_FLUSHES, .op[OP_READ] = {10, 0, 80, 0}};
    const struct delta delta = delta_between(&before, &after);
    assert_figure(delta.op[OP_READ].requests, 10);
    assert_unknown(delta.op[OP_READ].ms);
    assert_unknown(delta.busy_ms);
}

TEST(a_removal_resets_even_if_the_counters_rose)
{
    struct scene scene = {0};
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    scene_sample(&scene, 1);
    sda->info.incarnation++;
    scene_complete(sda, OP_READ, 500, 1);
    scene_sample(&scene, 1);
    assert_int_equal(scene_row(&scene, "sda")->state, STATE_RESET);
    assert_unknown(scene_row(&scene, "sda")->ops_s);
    scene_sample(&scene, 1);
    assert_int_equal(scene_row(&scene, "sda")->state, STATE_OK);
    scene_free(&scene);
}

TEST(a_repeated_line_counts_once)
{
    struct scene scene = {0};
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    struct scene_device *again = scene_add(&scene, "sda", TYPE_DISK, NULL);
    scene_sample(&scene, 1);
    scene_complete(sda, OP_READ, 7, 1);
    scene_complete(again, OP_READ, 7, 1);
    scene_sample(&scene, 1);
    assert_int_equal(disk_count(&scene.frame), 2);
    assert_figure(scene_row(&scene, "total")->ops_s, 7);
    scene_free(&scene);
}

TEST(a_stall_takes_a_second_and_ends_with_a_completion)
{
    struct scene scene = {0};
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    sda->counters.in_flight = 3;
    scene_sample(&scene, 1);
    for (int quarter = 1; quarter <= 5; quarter++) {
        scene_sample(&scene, 0.25);
        assert_int_equal(scene_row(&scene, "sda")->state, quarter < 4 ? STATE_OK : STATE_STALLED);
        assert_figure(scene_row(&scene, "sda")->busy_pct, 100);
        assert_unknown(scene_row(&scene, "sda")->avg_queue);
    }
    scene_complete(sda, OP_READ, 1, 1);
    scene_sample(&scene, 0.25);
    assert_int_equal(scene_row(&scene, "sda")->state, STATE_OK);
    scene_free(&scene);
}

TEST(impossible_busy_time_is_suspect)
{
    struct scene scene = {0};
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    scene_sample(&scene, 1);
    for (uint32_t busy_ms = 520; busy_ms <= 521; busy_ms++) {
        sda->counters.busy_ms += busy_ms;
        scene_sample(&scene, 1);
        assert_int_equal(scene_row(&scene, "sda")->state, busy_ms > 520 ? STATE_SUSPECT : STATE_OK);
    }
    scene_free(&scene);
}

TEST(busy_time_beyond_its_requests_is_unknown)
{
    struct scene scene = {0};
    struct scene_device *sda = scene_add(&scene, "sda", TYPE_DISK, NULL);
    scene_sample(&scene, 1);
    scene_complete(sda, OP_WRITE, 5, 1);
    sda->counters.busy_ms += 990;
    scene_sample(&scene, 1);
    assert_int_equal(scene_row(&scene, "sda")->state, STATE_SUSPECT);
    assert_unknown(scene_row(&scene, "sda")->busy_pct);
    /* A request that is still in flight explains it. */
    scene_complete(sda, OP_WRITE, 5, 1);
    sda->counters.busy_ms += 990;
    sda->counters.in_flight = 1;
    scene_sample(&scene, 1);
    assert_figure(scene_row(&scene, "sda")->busy_pct, 99.5);
    scene_free(&scene);
}

TEST(on_an_old_kernel_a_leaked_request_is_no_stall)
{
    struct scene scene = {0};
    struct scene_device *disk = scene_add(&scene, "sda", TYPE_DISK, NULL);
    struct scene_device *part = scene_add(&scene, "sda2", TYPE_PART, "sda");
    disk->counters.counted = part->counters.counted = COUNTED_TIMES;
    part->counters.in_flight = 1;
    for (int i = 0; i < 4; i++) {
        part->counters.busy_ms += 1000;
        scene_sample(&scene, 1);
    }
    for (size_t i = 0; i < disk_count(&scene.frame); i++) {
        assert_int_equal(disk_at(&scene.frame, i)->state, STATE_OK);
        assert_figure(disk_at(&scene.frame, i)->busy_pct, 0);
    }
    scene_free(&scene);
}

TEST(flushes_are_unknown_without_a_request_queue)
{
    struct scene scene = {0};
    scene_add(&scene, "nvme1n1", TYPE_DISK, "nvme1c1n1");
    struct scene_device *path = scene_add(&scene, "nvme1c1n1", TYPE_PATH, NULL);
    scene_add(&scene, "nvme1n1p1", TYPE_PART, "nvme1n1");
    scene_add(&scene, "dm-0", TYPE_DM, "nvme1n1p1");
    scene_add(&scene, "dm-1", TYPE_DM, NULL)->info.queue = QUEUE_PRESENT;
    scene_add(&scene, "pmem0", TYPE_DISK, NULL)->info.queue = QUEUE_ABSENT;
    scene_sample(&scene, 1);
    scene_complete(path, OP_FLUSH, 7, 1);
    scene_sample(&scene, 1);
    assert_unknown(scene_row(&scene, "nvme1n1p1")->op[OP_FLUSH].per_s);
    assert_unknown(scene_row(&scene, "dm-0")->op[OP_FLUSH].per_s);
    assert_unknown(scene_row(&scene, "pmem0")->op[OP_FLUSH].per_s);
    assert_figure(scene_row(&scene, "dm-1")->op[OP_FLUSH].per_s, 0);
    assert_figure(scene_row(&scene, "nvme1n1")->op[OP_FLUSH].per_s, 7);
    assert_figure(scene_row(&scene, "total")->op[OP_FLUSH].per_s, 7);
    scene_free(&scene);
}

TEST(a_disk_is_as_busy_as_its_partitions)
{
    struct scene scene = {0};
    scene_add(&scene, "sda", TYPE_DISK, NULL);
    struct scene_device *one = scene_add(&scene, "sda1", TYPE_PART, "sda");
    struct scene_device *two = scene_add(&scene, "sda2", TYPE_PART, "sda");
    scene_sample(&scene, 1);
    one->counters.in_flight = two->counters.in_flight = 2;
    scene_complete(one, OP_READ, 10, 30);
    scene_complete(two, OP_READ, 10, 40);
    scene_sample(&scene, 1);
    assert_figure(scene_row(&scene, "sda")->queue, 4);
    assert_figure(scene_row(&scene, "sda")->busy_pct, 40);
    scene_free(&scene);
}

TEST(a_namespace_counts_once_whether_or_not_its_head_counts)
{
    for (int head_counts = 0; head_counts <= 1; head_counts++) {
        struct scene scene = {0};
        struct scene_device *head = scene_add(&scene, "nvme1n1", TYPE_DISK, "nvme1c1n1 nvme1c2n1");
        struct scene_device *one = scene_add(&scene, "nvme1c1n1", TYPE_PATH, NULL);
        struct scene_device *two = scene_add(&scene, "nvme1c2n1", TYPE_PATH, NULL);
        head->info.uncounted = !head_counts;
        if (!head_counts)
            head->counters = (struct counters){.counted = COUNTED_FLUSHES};
        scene_sample(&scene, 1);
        scene_complete(one, OP_READ, 30, 1);
        scene_complete(two, OP_READ, 10, 5);
        scene_complete(head, OP_READ, head_counts ? 40 : 0, 2);
        scene_sample(&scene, 1);
        assert_figure(scene_row(&scene, "nvme1n1")->ops_s, 40);
        assert_figure(scene_row(&scene, "total")->ops_s, 40);
        assert_figure(scene_row(&scene, "total")->op_ms, 2);
        scene_sample(&scene, 1);
        assert_figure(scene_row(&scene, "nvme1n1")->ops_s, 0);
        scene_free(&scene);
    }
}

TEST(host_counters_that_fall_have_no_rate)
{
    struct scene scene = {.machine.dirtied_kib_s = 100};
    scene_sample(&scene, 1);
    scene.machine.dirtied_kib_s = 50;
    scene.machine.pressure_some_pct = 300;
    scene.machine.pressure_full_pct = 50;
    scene.machine.arc_hits_s = 90;
    scene.machine.arc_misses_s = 10;
    scene_sample(&scene, 2);
    const struct disk_row *total = scene_row(&scene, "total");
    assert_unknown(total->machine.dirtied_kib_s);
    assert_figure(total->machine.pressure_some_pct, 100);
    assert_figure(total->machine.pressure_full_pct, 25);
    assert_figure(total->machine.arc_hit_pct, 90);
    scene_free(&scene);
}

int main(void)
{
    const struct CMUnitTest derive[] = {
        cmocka_unit_test(rates_use_the_measured_interval),
        cmocka_unit_test(time_that_does_not_advance_starts_afresh),
        cmocka_unit_test(times_wrap_but_do_not_step_back),
        cmocka_unit_test(an_array_that_keeps_no_time_has_none),
        cmocka_unit_test(a_removal_resets_even_if_the_counters_rose),
        cmocka_unit_test(a_repeated_line_counts_once),
        cmocka_unit_test(a_stall_takes_a_second_and_ends_with_a_completion),
        cmocka_unit_test(impossible_busy_time_is_suspect),
        cmocka_unit_test(busy_time_beyond_its_requests_is_unknown),
        cmocka_unit_test(on_an_old_kernel_a_leaked_request_is_no_stall),
        cmocka_unit_test(flushes_are_unknown_without_a_request_queue),
        cmocka_unit_test(a_disk_is_as_busy_as_its_partitions),
        cmocka_unit_test(a_namespace_counts_once_whether_or_not_its_head_counts),
        cmocka_unit_test(host_counters_that_fall_have_no_rate),
    };
    return cmocka_run_group_tests(derive, NULL, NULL);
}
