#include "unit.h"

#include "collect/block/stack.h"
#include "heap.h"
#include "machine.h"
#include "util/text.h"

static double reads_in_next_sample(struct machine *machine, const char *device, uint64_t counter)
{
    machine_set_reads(machine, device, counter);
    const struct frame *frame = machine_sample(machine);
    return round(disk_at(frame, 0)->ops_s * frame->interval_s);
}

TEST(frozen_counters_are_unknown_until_they_move)
{
    machine_write_sysfs(*state, "sda", "queue/iostats", "1");
    assert_unknown(reads_in_next_sample(*state, "sda", 1));
    assert_figure(reads_in_next_sample(*state, "sda", 5), 4);
    machine_write_sysfs(*state, "sda", "queue/iostats", "0");
    assert_unknown(reads_in_next_sample(*state, "sda", 5));
    machine_skip_a_minute(*state);
    assert_figure(reads_in_next_sample(*state, "sda", 7), 2);
}

TEST(a_mapper_device_counts_unless_its_iostats_was_turned_off)
{
    machine_write_sysfs(*state, "dm-0", "queue/iostats", "0");
    machine_write_sysfs(*state, "dm-0", "stat", "1 0 8 1 0 0 0 0 0 0 0");
    assert_unknown(reads_in_next_sample(*state, "dm-0", 1));
    assert_figure(reads_in_next_sample(*state, "dm-0", 1), 0);
    machine_write_sysfs(*state, "dm-0", "queue/iostats", "1");
    machine_skip_a_minute(*state);
    assert_figure(reads_in_next_sample(*state, "dm-0", 3), 2);
    machine_write_sysfs(*state, "dm-0", "queue/iostats", "0");
    assert_unknown(reads_in_next_sample(*state, "dm-0", 3));
}

TEST(members_are_listed_in_order_however_many)
{
    struct machine *machine = *state;
    struct buf expected = {0};
    struct buf listed = {0};
    for (int i = 0; i < 300; i++) {
        char file[32];
        text_format(file, sizeof file, "slaves/dm-%d", i * 7 % 300);
        machine_write_sysfs(machine, "md0", file, "");
        buf_separate(&expected, " ");
        buf_printf(&expected, "dm-%d", i);
    }
    assert_int_equal(stack_describe(&machine->sampler.root, "md0", &listed), TYPE_MD);
    assert_string_equal(buf_text(&listed), buf_text(&expected));
    buf_free(&expected);
    buf_free(&listed);
}

TEST(a_head_learns_of_a_new_path_at_once)
{
    machine_write_sysfs(*state, "nvme1c1n1", "size", "8");
    machine_set_reads(*state, "nvme1n1 nvme1c1n1", 1);
    assert_string_equal(disk_at(machine_sample(*state), 0)->parents, "nvme1c1n1");
    machine_write_sysfs(*state, "nvme1c2n1", "size", "8");
    machine_set_reads(*state, "nvme1n1 nvme1c1n1 nvme1c2n1", 1);
    assert_string_equal(disk_at(machine_sample(*state), 0)->parents, "nvme1c1n1 nvme1c2n1");
}

TEST(steady_sampling_allocates_nothing)
{
    machine_make_stack(*state);
    for (uint64_t sample = 0; sample < 100; sample++) {
        machine_set_reads(*state, "sda sda1 md0 dm-0 nvme0n1", 100 + sample / 2);
        if (sample % 10 == 0)
            machine_skip_a_minute(*state);
        const size_t before = heap_allocations();
        assert_int_equal(disk_count(machine_sample(*state)), 6);
        /* The first samples show that the count works. */
        if (sample == 0)
            assert_true(heap_allocations() > before);
        if (sample >= 2)
            assert_int_equal(heap_allocations(), before);
    }
}

int main(void)
{
    const struct CMUnitTest sampler[] = {
        ON_MACHINE(frozen_counters_are_unknown_until_they_move),
        ON_MACHINE(a_mapper_device_counts_unless_its_iostats_was_turned_off),
        ON_MACHINE(members_are_listed_in_order_however_many),
        ON_MACHINE(a_head_learns_of_a_new_path_at_once),
        ON_MACHINE(steady_sampling_allocates_nothing),
    };
    return cmocka_run_group_tests(sampler, NULL, NULL);
}
