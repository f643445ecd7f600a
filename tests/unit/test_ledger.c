/* Whose a journal's writes are, wherever a sample's end cuts the commit. */
#include "unit.h"

#include "collect/trace/ledger.h"

enum { CHANGER = 10, LATER_CHANGER = 11, PIDS };

static void change(struct ledger *ledger, uint32_t pid, uint64_t kib)
{
    const struct user user = {.pid = pid, .amounts = {.logged = kib * KIB, .changed = kib * KIB}};
    ledger_credit(ledger, "sda", &user);
}

static void note_part(void *parts, const struct ledger_share *share)
{
    ((double *)parts)[share->pid] += share->part;
}

/* Ends a sample with these requests to the journal, and gives the part of the writes that is
 * `pid`'s. */
static double part_of(struct ledger *ledger, uint32_t pid, uint64_t kib, uint64_t flushes)
{
    double parts[PIDS] = {0};
    ledger_bill(ledger, "sda", &(struct owned_key){.op = OP_WRITE, .work = WORK_JOURNAL},
                &(struct owned){.requests = kib > 0, .bytes = kib * KIB});
    ledger_bill(ledger, "sda", &(struct owned_key){.op = OP_FLUSH, .work = WORK_JOURNAL},
                &(struct owned){.requests = flushes});
    ledger_share_out(ledger, "sda", OP_WRITE, WORK_JOURNAL, note_part, parts);
    ledger_settle(ledger, 0);
    return parts[pid];
}

TEST(a_commit_is_the_changers_to_its_end_wherever_its_flushes_fall)
{
    enum { SAMPLES = 4 };
    for (unsigned flushing = 0; flushing < 1U << SAMPLES; flushing++) {
        struct ledger ledger = {0};
        change(&ledger, CHANGER, 1000);
        part_of(&ledger, CHANGER, 0, 0);
        for (unsigned sample = 0; sample < SAMPLES; sample++)
            assert_near(part_of(&ledger, CHANGER, 250, flushing >> sample & 1), 1, 1e-9);
        ledger_free(&ledger);
    }
}

TEST(what_a_commit_did_not_need_takes_nothing_from_the_next_changer)
{
    struct ledger ledger = {0};
    change(&ledger, CHANGER, 1000);
    part_of(&ledger, CHANGER, 0, 0);
    assert_near(part_of(&ledger, CHANGER, 100, 1), 1, 1e-9);
    change(&ledger, LATER_CHANGER, 200);
    assert_near(part_of(&ledger, LATER_CHANGER, 200, 1), 1, 1e-9);
    assert_near(part_of(&ledger, CHANGER, 200, 1), 0, 1e-9);
    ledger_free(&ledger);
}

int main(void)
{
    const struct CMUnitTest ledger[] = {
        cmocka_unit_test(a_commit_is_the_changers_to_its_end_wherever_its_flushes_fall),
        cmocka_unit_test(what_a_commit_did_not_need_takes_nothing_from_the_next_changer),
    };
    return cmocka_run_group_tests(ledger, NULL, NULL);
}
