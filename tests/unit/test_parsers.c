#include "unit.h"

#include "collect/host/host.h"

TEST(diskstats_lines_of_every_length)
{
    struct reading reading;
    const struct counters *counters = &reading.counters;
    assert_true(reading_parse(&reading, "   8  1 sda1 1 2 3 4\n8 2 sda2"));
    assert_int_equal(counters->counted, COUNTED_TRANSFERS);
    assert_int_equal(counters->op[OP_WRITE].sectors, 4);
    assert_true(reading_parse(&reading, "104 0 cciss/c0d0 1 2 3 4 5 6 7 8 4294967295 10 11 12"));
    assert_string_equal(reading.name, "cciss/c0d0");
    assert_int_equal(counters->counted, COUNTED_TIMES);
    assert_int_equal(counters->in_flight, 0);
    assert_true(reading_parse(&reading, "8 0 sda 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15"));
    assert_int_equal(counters->counted, COUNTED_DISCARDS);
    assert_int_equal(counters->op[OP_DISCARD].sectors, 14);
    assert_true(reading_parse(
        &reading, "8 0 sda 18446744073709551615 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19"));
    assert_int_equal(counters->op[OP_READ].requests, UINT64_MAX);
    assert_int_equal(counters->op[OP_FLUSH].requests, 16);
    assert_int_equal(counters->op[OP_FLUSH].ms, 17);
}

TEST(malformed_diskstats_lines_are_refused)
{
    static const char *const lines[] = {"",
                                        "8 0",
                                        "8 0 sda",
                                        "8 0sda 1 2 3 4",
                                        "8 0 sda 1 2 3 4 5",
                                        "8 0 sda 1 2 3 4x",
                                        "8 0 sda 1 2 3 -4",
                                        "8 0 sda 1 2 3\n4",
                                        "8 0 sda 1 2 3 18446744073709551616"};
    struct reading reading;
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_false(reading_parse(&reading, lines[i]));
}

TEST(names_tell_types_disks_and_heads)
{
    char name[DEVICE_NAME_MAX];
    bool sure = false;
    assert_int_equal(device_type_by_name("md_home"), TYPE_MD);
    assert_int_equal(device_type_by_name("zd16"), TYPE_OTHER);
    assert_int_equal(device_type_by_name("nvme1c2n3"), TYPE_PATH);
    assert_true(device_head_of_path("nvme1c2n3", name));
    assert_string_equal(name, "nvme1n3");
    assert_false(device_head_of_path("nvme1n3", name));
    assert_true(device_disk_of_partition("nvme0n1p12", name, &sure) && sure);
    assert_string_equal(name, "nvme0n1");
    assert_true(device_disk_of_partition("sdp1", name, &sure) && sure);
    assert_string_equal(name, "sdp");
    assert_false(device_disk_of_partition("loop1", name, &sure) && sure);
}

TEST(vmstat_keys_match_whole)
{
    struct snapshot snapshot = {0};
    snapshot_reset(&snapshot);
    host_parse("proc/vmstat",
               "nr_dirty 10\nnr_dirty_threshold 20\nnr_writeback_temp 9\npswpin\n"
               "workingset_refault_anon 7\nworkingset_refault_file 3\npgpgin 5",
               4, &snapshot.machine);
    assert_figure(snapshot.machine.dirty_kib, 40);
    assert_figure(snapshot.machine.dirty_limit_kib, 80);
    assert_unknown(snapshot.machine.writeback_kib);
    assert_unknown(snapshot.machine.swap_in_kib_s);
    assert_figure(snapshot.machine.refault_kib_s, 12);
    assert_figure(snapshot.machine.read_in_kib_s, 5);
}

TEST(pressure_and_arcstats)
{
    struct snapshot snapshot = {0};
    snapshot_reset(&snapshot);
    host_parse("proc/pressure/io", "full avg10=0.00\nsome avg10=1.50 avg60=0.00 total=1234\n", 4,
               &snapshot.machine);
    assert_figure(snapshot.machine.pressure_some_pct, 1234 * 1e-4);
    assert_unknown(snapshot.machine.pressure_full_pct);
    host_parse("proc/spl/kstat/zfs/arcstats",
               "name type data\nhits   4  90\nl2_hits 4 1\nsize 4 2048\n", 4, &snapshot.machine);
    assert_figure(snapshot.machine.arc_hits_s, 90);
    assert_unknown(snapshot.machine.arc_misses_s);
    assert_figure(snapshot.machine.arc_kib, 2);
}

static double size_of(const char *text)
{
    uint64_t bytes = 0;
    return parse_size(text, &bytes) ? (double)bytes : UNKNOWN;
}

static double ms_of(const char *text)
{
    int64_t ns = 0;
    return parse_duration(text, NS_PER_US, &ns) ? (double)ns / 1e6 : UNKNOWN;
}

TEST(sizes_are_powers_of_1024)
{
    static const char *const wrong[] = {"", "k", ".", "-1", "4x", "4ki", "4kk", "1,5G", "8E"};
    assert_figure(size_of("512"), 512);
    assert_figure(size_of("4k"), 4096);
    assert_figure(size_of("4KiB"), 4096);
    assert_figure(size_of("1 MB"), MIB);
    assert_figure(size_of("1.5G"), 1536 * MIB);
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_unknown(size_of(wrong[i]));
}

TEST(durations_have_units)
{
    static const char *const wrong[] = {"", "s", "-1s", "1x", "1e3", "1s1", "99999999999d"};
    assert_figure(ms_of("500ms"), 500);
    assert_figure(ms_of(".5s"), 500);
    assert_figure(ms_of("2m"), 120000);
    assert_figure(ms_of("2000"), 2);
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_unknown(ms_of(wrong[i]));
}

int main(void)
{
    const struct CMUnitTest parsers[] = {
        cmocka_unit_test(diskstats_lines_of_every_length),
        cmocka_unit_test(malformed_diskstats_lines_are_refused),
        cmocka_unit_test(names_tell_types_disks_and_heads),
        cmocka_unit_test(vmstat_keys_match_whole),
        cmocka_unit_test(pressure_and_arcstats),
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(durations_have_units),
    };
    return cmocka_run_group_tests(parsers, NULL, NULL);
}
