#include "unit.h"

#include "probes/speed_curve.h"
#include "util/random.h"

struct stretch_of_speed {
    double mib_s, seconds;
};

/* Requests of 1 MiB, each of whose times is off by up to `jitter` of it. */
static struct cliff cliff_in(const struct stretch_of_speed *stretches, size_t count, double jitter)
{
    static struct speed_curve curve;
    uint64_t seed = 1;
    double total_s = 0;
    for (size_t i = 0; i < count; i++)
        total_s += stretches[i].seconds;
    curve = (struct speed_curve){.length_ns = (int64_t)(total_s * 1e9)};
    double now_s = 0;
    for (double end_s = 0; count-- > 0; stretches++)
        for (end_s += stretches->seconds; now_s < end_s;) {
            const double off = jitter * ((double)(random_next(&seed) % 2001) / 1000 - 1);
            now_s += (1 + off) / stretches->mib_s;
            speed_curve_add(&curve, (int64_t)(now_s * 1e9), MIB);
        }
    return speed_curve_find_cliff(&curve, MIB);
}

#define STRETCHES(...) ((const struct stretch_of_speed[]){__VA_ARGS__})
#define SPEEDS(...) STRETCHES(__VA_ARGS__), COUNT_OF(STRETCHES(__VA_ARGS__))

TEST(a_cliff_is_found_early_or_late_in_noise)
{
    static const double burst_s[] = {0.5, 5, 30, 57};
    for (size_t i = 0; i < COUNT_OF(burst_s); i++) {
        const struct cliff cliff = cliff_in(SPEEDS({500, burst_s[i]}, {100, 60 - burst_s[i]}), 0.5);
        assert_near(cliff.before_kib_s / (500 * 1024), 1, 0.1);
        assert_near(cliff.after_kib_s / (100 * 1024), 1, 0.1);
        assert_near(cliff.bytes / (500 * burst_s[i] * MIB), 1, 0.1);
    }
}

TEST(noise_a_slight_fall_a_rise_or_a_dip_that_passes_is_no_cliff)
{
    assert_unknown(cliff_in(SPEEDS({20, 5}), 0.9).bytes);
    assert_unknown(cliff_in(SPEEDS({100, 10}, {80, 10}), 0.2).bytes);
    assert_unknown(cliff_in(SPEEDS({20, 10}, {100, 10}), 0.2).bytes);
    assert_unknown(cliff_in(SPEEDS({100, 10}, {2, 8}, {100, 2}), 0.2).bytes);
    assert_unknown(cliff_in(SPEEDS({100, 10}, {0.2, 5}), 0).bytes);
}

TEST(without_a_cliff_both_speeds_are_the_mean_and_without_requests_unknown)
{
    static const struct speed_curve empty;
    const struct cliff steady = cliff_in(SPEEDS({100, 10}), 0);
    assert_near(steady.before_kib_s, 100 * 1024, 1);
    assert_near(steady.after_kib_s, 100 * 1024, 1);
    assert_unknown(speed_curve_find_cliff(&empty, MIB).after_kib_s);
}

int main(void)
{
    const struct CMUnitTest curves[] = {
        cmocka_unit_test(a_cliff_is_found_early_or_late_in_noise),
        cmocka_unit_test(noise_a_slight_fall_a_rise_or_a_dip_that_passes_is_no_cliff),
        cmocka_unit_test(without_a_cliff_both_speeds_are_the_mean_and_without_requests_unknown),
    };
    return cmocka_run_group_tests(curves, NULL, NULL);
}
