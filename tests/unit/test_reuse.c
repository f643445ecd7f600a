/* The cache's curve at sizes that no test could read, and what is said about it. */
#include "unit.h"

#include "model/page_values.h"
#include "model/reuse.h"
#include "util/random.h"

#define PAGE 4096.0

static struct arena texts;

static void read_uniformly(struct reuse *reuse, uint64_t file, uint64_t pages, uint64_t reads)
{
    uint64_t seed = file;
    for (uint64_t i = 0; i < reads; i++)
        reuse_take(reuse, file + random_next(&seed) % pages * GOLDEN_STEP, 1, false);
    reuse_end_batch(reuse, (double)reads);
}

static struct curve_row estimate(const struct reuse *reuse, double cache_bytes)
{
    struct curve_row curve = {
        .working_set_bytes = UNKNOWN, .cache_bytes = cache_bytes, .hit_pct = UNKNOWN};
    reuse_estimate(reuse, &curve, &texts);
    return curve;
}

static void assert_says(const struct curve_row *curve, const char *words)
{
    struct buf said = {0};
    curve_explain(curve, &said);
    if (strstr(buf_text(&said), words) == NULL)
        assert_string_equal(buf_text(&said), words);
    buf_free(&said);
}

TEST(it_follows_fewer_pages_of_a_large_set_and_says_what_more_would_give)
{
    struct reuse *reuse = reuse_new(4096, 1024 * GIB);
    const uint64_t threshold = reuse_threshold(reuse);
    read_uniformly(reuse, 1, 8 * GIB / 4096, 10000000);
    for (int i = 0; i < 200; i++) /* the first reads fade */
        reuse_age(reuse, 1);
    read_uniformly(reuse, 1, 8 * GIB / 4096, 10000000);
    const struct curve_row curve = estimate(reuse, 2.0 * GIB);
    assert_true(reuse_threshold(reuse) < threshold / 4);
    assert_near(curve.working_set_bytes / GIB, 8, 0.3);
    assert_near(curve.hit_pct, 25, 3);
    assert_near(curve_wanted_bytes(&curve) / GIB, 5.4, 0.4);
    assert_says(&curve, "more cache, misses would fall from 7");
    reuse_free(reuse);
}

TEST(a_hot_page_counts_whether_or_not_it_is_sampled)
{
    for (uint64_t hot_value = 0; hot_value < 2; hot_value++) {
        struct reuse *reuse = reuse_new(4096, GIB);
        for (uint64_t i = 0; i < 100000; i++) {
            reuse_take(reuse, 7 + i * GOLDEN_STEP, 1, true);
            for (int again = 0; again < 3; again++)
                reuse_take(reuse, hot_value * UINT64_MAX, 1, false);
        }
        reuse_end_batch(reuse, 400000);
        assert_near(estimate(reuse, 1000 * PAGE).hit_pct, 75, 1);
        reuse_free(reuse);
    }
}

TEST(a_flood_is_forgotten_beyond_the_horizon_and_sampling_recovers_after_it)
{
    struct reuse *reuse = reuse_new(4096, 64 * GIB);
    const uint64_t threshold = reuse_threshold(reuse);
    reuse_take(reuse, 1, 512 * GIB / 4096, true);
    reuse_end_batch(reuse, 512.0 * GIB / PAGE);
    struct curve_row curve = estimate(reuse, 4.0 * GIB);
    assert_says(&curve, "No size of cache would help");
    assert_true(reuse_threshold(reuse) > UINT64_MAX / 2048);
    for (int i = 0; i < 700; i++)
        reuse_age(reuse, 1);
    curve = estimate(reuse, 4.0 * GIB);
    assert_says(&curve, "Too little");
    assert_unknown(curve_wanted_bytes(&curve));
    assert_true(reuse_threshold(reuse) == threshold);
    reuse_free(reuse);
}

TEST(misses_that_the_curve_cannot_explain_are_pointed_out)
{
    struct reuse *reuse = reuse_new(4096, 64 * GIB);
    read_uniformly(reuse, 1, 16384, 1000000);
    struct curve_row curve = estimate(reuse, 4.0 * GIB);
    assert_says(&curve, "More cache would not help");
    curve.missed_pct = 60;
    assert_says(&curve, "Yet 60% missed");
    reuse_free(reuse);
}

int main(void)
{
    const struct CMUnitTest reuse[] = {
        cmocka_unit_test(it_follows_fewer_pages_of_a_large_set_and_says_what_more_would_give),
        cmocka_unit_test(a_hot_page_counts_whether_or_not_it_is_sampled),
        cmocka_unit_test(a_flood_is_forgotten_beyond_the_horizon_and_sampling_recovers_after_it),
        cmocka_unit_test(misses_that_the_curve_cannot_explain_are_pointed_out),
    };
    const int failed = cmocka_run_group_tests(reuse, NULL, NULL);
    arena_free(&texts);
    return failed;
}
