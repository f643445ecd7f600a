#include "unit.h"

#include <stdlib.h>

#include "util/memory.h"
#include "util/name_map.h"
#include "util/random.h"
#include "util/text.h"
#include "util/timestamp.h"

TEST(numbers_round_and_lose_their_zeros)
{
    char out[NUMBER_TEXT_MAX];
    assert_int_equal(format_fixed(out, 0.9996, 3), 5);
    assert_string_equal(out, "1.000");
    format_fixed(out, -0.0001, 3);
    assert_string_equal(out, "0.000");
    format_trimmed(out, 99.9999, 3);
    assert_string_equal(out, "100");
    format_trimmed(out, -1.25, 3);
    assert_string_equal(out, "-1.25");
    format_trimmed(out, 1e300, 3);
    assert_string_equal(out, "1e+300");
}

TEST(numbers_change_unit_to_fit_and_read_back)
{
    char out[NUMBER_TEXT_MAX];
    uint64_t random = 1;
    format_to_fit(out, 1234567, 0, 6, 1000);
    assert_string_equal(out, "1235k");
    for (int i = 0; i < 50000; i++) {
        const double value = (double)(random_next(&random) >> (12 + i % 52)) / 7000;
        assert_in_range(format_to_fit(out, value, 3, 4, 1000), 1, 4);
        format_trimmed(out, round_thousandths(value), 3);
        assert_figure(strtod(out, NULL), round_thousandths(value));
    }
}

TEST(phrases_have_about_three_digits)
{
    assert_string_equal(say_bytes(1.5 * MIB).text, "1.5 MB");
    assert_string_equal(say_speed(137.2 * 1024).text, "137 MB/s");
    assert_string_equal(say_size(4096).text, "4k");
    assert_string_equal(say_seconds(250e-6).text, "250 us");
    assert_string_equal(say_seconds(0.9999).text, "1 s");
    assert_string_equal(say_seconds(180).text, "3 min");
    assert_string_equal(say_seconds(UNKNOWN).text, "unknown");
}

TEST(times_keep_their_offset)
{
    const struct timestamp time = {1700000000 * NS_PER_S + 999999999, -(3 * 3600 + 1800)};
    assert_string_equal(timestamp_rfc3339(time).text, "2023-11-14T18:43:20.999-03:30");
    assert_string_equal(timestamp_gstat(time).text, "2023-11-14 18:43:20.999999999");
}

TEST(text_is_cut_between_characters)
{
    char out[5];
    text_copy(out, sizeof out, "ab€");
    assert_string_equal(out, "ab");
    text_format(out, sizeof out, "a%s", "€€");
    assert_string_equal(out, "a€");
    assert_int_equal(text_width(out), 2);
    assert_true(text_has_word("sda1 sdb", ' ', "sdb"));
    assert_false(text_has_word("sda1 sdb", ' ', "sda"));
}

TEST(any_bytes_become_visible_once)
{
    char once[128];
    char twice[128];
    uint64_t random = 1;
    text_visible(once, sizeof once, "é\n\x1b[2J\xc2\x9b\xc0\x80");
    assert_string_equal(once, "é\\n\\x1b[2J\\xc2\\x9b\\xc0\\x80");
    for (int i = 0; i < 20000; i++) {
        const uint64_t bytes[] = {random_next(&random), 0};
        text_visible(once, sizeof once, (const char *)bytes);
        text_visible(twice, sizeof twice, once);
        assert_string_equal(once, twice);
        for (const char *at = once; *at != '\0'; at++)
            assert_true((uint8_t)*at >= ' ');
    }
}

TEST(buffers_and_arenas_grow)
{
    struct buf buf = {0};
    struct arena arena = {0};
    buf_printf(&buf, "%40000s", "end");
    const char *small = arena_text(&arena, "first", 5);
    assert_int_equal(strlen(arena_text(&arena, buf.bytes, buf.length)), 40000);
    assert_string_equal(small, "first");
    arena_reset(&arena);
    assert_ptr_equal(arena_take(&arena, 1), small);
    buf_drop_front(&buf, 39997);
    assert_string_equal(buf_text(&buf), "end");
    arena_free(&arena);
    buf_free(&buf);
}

static int released;

static void count_release(void *record __attribute__((unused)))
{
    released++;
}

TEST(a_sweep_drops_what_was_not_obtained_and_keeps_the_order)
{
    struct name_map map = NAME_MAP_OF(int, count_release);
    int *records[1000];
    bool added = false;
    for (int i = 0; i < 1000; i++) {
        records[i] = name_map_obtain(&map, say_number(i).text, &added);
        assert_true(added && *records[i] == 0);
    }
    name_map_sweep(&map);
    for (int i = 998; i >= 0; i -= 2)
        assert_ptr_equal(name_map_obtain(&map, say_number(i).text, NULL), records[i]);
    name_map_sweep(&map);
    assert_int_equal(released, 500);
    assert_null(name_map_find(&map, "1"));
    assert_string_equal(name_map_name(name_map_at(&map, 21)), "42");
    name_map_clear(&map);
    assert_int_equal(released, 1000);
    assert_null(name_map_find(&map, "42"));
}

int main(void)
{
    const struct CMUnitTest util[] = {
        cmocka_unit_test(numbers_round_and_lose_their_zeros),
        cmocka_unit_test(numbers_change_unit_to_fit_and_read_back),
        cmocka_unit_test(phrases_have_about_three_digits),
        cmocka_unit_test(times_keep_their_offset),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(any_bytes_become_visible_once),
        cmocka_unit_test(buffers_and_arenas_grow),
        cmocka_unit_test(a_sweep_drops_what_was_not_obtained_and_keeps_the_order),
    };
    return cmocka_run_group_tests(util, NULL, NULL);
}
