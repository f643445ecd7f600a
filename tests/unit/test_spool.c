#include "unit.h"

#include "output/spool.h"
#include "util/clock.h"

static bool refuse(void *state, struct buf message, uint64_t lost, struct error *error)
{
    (void)state, (void)message, (void)lost;
    error_set(error, 0, false, "no room");
    return false;
}

static void ignore(void *state, struct buf message)
{
    (void)state, (void)message;
}

TEST(amendments_neither_add_to_the_lost_samples_nor_hide_them)
{
    static const struct spool_writer writer = {"test-spool", "file", .write = refuse,
                                               .amend = ignore};
    const struct sink_setup setup = {.path = "file", .patience_ns = 10 * NS_PER_S};
    struct spool spool = {0};
    struct error error;
    assert_true(spool_open(&spool, &writer, &setup, &error));
    buf_add(&spool.message, "x", 1);
    for (int sample = 0; sample < 3; sample++) {
        spool_send(&spool);
        spool_amend(&spool);
    }
    assert_false(spool_close(&spool, true, &error));
    assert_string_equal(error.text, "no room; the last 3 samples are lost");
}

int main(void)
{
    const struct CMUnitTest spool[] = {
        cmocka_unit_test(amendments_neither_add_to_the_lost_samples_nor_hide_them),
    };
    return cmocka_run_group_tests(spool, NULL, NULL);
}
