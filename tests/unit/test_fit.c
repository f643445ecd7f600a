#include "unit.h"

#include "probes/fit.h"

static const double sizes[] = {4, 8, 16, 32, 64, 128, 256, 512};
enum { POINTS = COUNT_OF(sizes) };

TEST(one_wild_point_anywhere_does_not_move_the_line)
{
    for (size_t wild = 0; wild <= POINTS; wild++) {
        double times[POINTS];
        for (size_t i = 0; i < POINTS; i++)
            times[i] = (2000 + 10 * sizes[i]) * (i == wild ? 5 : 1);
        const struct line line = fit_line(sizes, times, POINTS);
        assert_near(line.slope, 10, 1e-9);
        assert_near(line.intercept, 2000, 1e-6);
    }
}

TEST(a_line_needs_two_different_points)
{
    const double same[] = {4, 4};
    assert_unknown(fit_line(sizes, sizes, 0).slope);
    assert_unknown(fit_line(sizes, sizes, 1).intercept);
    assert_unknown(fit_line(same, sizes, 2).slope);
    assert_figure(fit_line(sizes, sizes, 2).slope, 1);
}

TEST(spread_ignores_one_wild_value)
{
    double values[] = {1000, 12, 10, 11, 14};
    assert_figure(fit_spread(values, COUNT_OF(values)), 1.5);
    assert_unknown(fit_spread(values, 2));
}

int main(void)
{
    const struct CMUnitTest fit[] = {
        cmocka_unit_test(one_wild_point_anywhere_does_not_move_the_line),
        cmocka_unit_test(a_line_needs_two_different_points),
        cmocka_unit_test(spread_ignores_one_wild_value),
    };
    return cmocka_run_group_tests(fit, NULL, NULL);
}
