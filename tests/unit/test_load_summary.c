/* The sums of a load. */
#include "unit.h"

#include "model/load_summary.h"

TEST(percentiles_are_of_time_and_steady_rates_are_exact)
{
    static struct load_summary summary;
    load_summary_take(&summary, (struct load_sample){900, 75, 25, 300, 400, 2, 0});
    load_summary_take(&summary, (struct load_sample){80, 750, 250, 3000, 4000, 2, 0});
    load_summary_take(&summary, (struct load_sample){19, 1500, 500, 6000, 8000, 2, 0});
    load_summary_take(&summary, (struct load_sample){1, 7500, 2500, 30000, 40000, 2, 0});
    const struct demand shape = load_summary_demand(&summary);
    assert_figure(shape.ops_s.p50, 100);
    assert_figure(shape.ops_s.p95, 1000);
    assert_figure(shape.ops_s.p99, 2000);
    assert_figure(shape.kib_s.max, 70000);
    assert_near(shape.read_pct, 75, 1e-9);
    assert_near(shape.write_size_kib, 16, 1e-9);
    assert_figure(shape.flushes_s, 2);
}

TEST(what_no_sample_has_is_unknown)
{
    static struct load_summary summary;
    load_summary_take(&summary, (struct load_sample){1, UNKNOWN, UNKNOWN, 8, 0, UNKNOWN, UNKNOWN});
    const struct demand shape = load_summary_demand(&summary);
    assert_unknown(shape.ops_s.p99);
    assert_unknown(shape.ops_s.max);
    assert_unknown(shape.flushes_s);
    assert_figure(shape.kib_s.p99, 8);
}

TEST(flushes_are_no_writes)
{
    /* Counted writes, their kB, flushes, and the real writes. */
    static const double cases[][4] = {
        {200, 400, 100, 100}, {100, 400, 100, 100}, {100, 0, 100, 0}, {100, 400, UNKNOWN, 100}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct disk_row row = {
            .op = {[OP_WRITE] = {.per_s = cases[i][0], .kib_s = cases[i][1]},
                   [OP_FLUSH] = {.per_s = cases[i][2]}}};
        assert_figure(load_sample_of(&row).writes_s, cases[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_of_time_and_steady_rates_are_exact),
        cmocka_unit_test(what_no_sample_has_is_unknown), cmocka_unit_test(flushes_are_no_writes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
