/* `why` over a seeded sweep of simulated disks, where the victim's time alone is known. */
#include <stdlib.h>

#include "simulated_disk.h"
#include "unit.h"
#include "util/random.h"
#include "util/text.h"
#include "why/verdict.h"

enum { CASES = 1000 };
#define BEGINS_S 4.0
#define ENDS_S 10.0
/* Up to the first, a culprit would be false. From the second on, one must be named. */
#define HARMLESS_FACTOR 1.2
#define HARMFUL_FACTOR 2.0

static double one_of(uint64_t *dice, const double *choices, size_t count)
{
    return choices[random_next(dice) % count];
}

#define ONE_OF(...) \
    one_of(&dice, (const double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static struct simulated_disk disk_of(uint64_t seed)
{
    static const char *const names[] = {"first", "second", "third"};
    uint64_t dice = seed;
    struct simulated_disk disk = {.seed = seed};
    disk.channels = (int)ONE_OF(1, 1, 2, 4, 8, 16, 32, 0);
    disk.overhead_s = ONE_OF(0.002, 0.004, 0.008, 0.015);
    disk.kib_s = ONE_OF(30e3, 100e3, 500e3);
    disk.quota_ops_s = ONE_OF(0, 0, 0, 300, 1000);
    disk.is_random = ONE_OF(0, 1) > 0;
    disk.reader_count = 1 + (int)ONE_OF(0, 1, 1, 1, 2, 3);
    for (int i = 0; i < disk.reader_count; i++) {
        struct reader *reader = &disk.readers[i];
        reader->name = i == 0 ? "victim" : names[i - 1];
        reader->threads = (int)(i == 0 ? ONE_OF(1, 1, 1, 2, 4) : ONE_OF(1, 2, 4, 8, 16));
        reader->size_kib = i == 0 ? ONE_OF(4, 8, 16) : ONE_OF(4, 16, 128, 512, 1024);
        reader->period_s = i == 0 ? ONE_OF(0, 0, 0.02, 0.05) : ONE_OF(0, 0, 0, 0.1);
        reader->begins_s = i == 0 ? 0 : BEGINS_S;
    }
    return disk;
}

static void take(void *inquiry, const struct frame *frame)
{
    inquiry_take(inquiry, frame);
}

struct score {
    int false_culprits, decidable, right, predictions, close_predictions, late, found_late;
};

/* Every cause with a culprit must have a victim whose requests really waited. */
static bool has_false_culprit(const struct inquiry *inquiry, const struct simulated_disk *disk,
                              const struct simulated_truth *truth, double slowing)
{
    for (size_t i = 0; i < inquiry->cause_count; i++)
        for (int r = 0; inquiry->causes[i]->culprits != NULL && r < disk->reader_count; r++)
            if (text_equal(inquiry->causes[i]->program, disk->readers[r].name) &&
                (r == 0 ? slowing : truth->ms[r] / truth->service_ms[r]) < HARMLESS_FACTOR)
                return true;
    return false;
}

static void judge(uint64_t seed, struct score *score)
{
    static struct inquiry inquiry;
    const struct simulated_disk disk = disk_of(seed);
    struct simulated_disk alone = disk;
    const bool saw_quiet = seed % 2 == 0;
    alone.reader_count = 1;
    inquiry_begin(&inquiry, NULL);
    const struct simulated_truth truth =
        simulate(&disk, saw_quiet ? 0 : BEGINS_S + 0.5, ENDS_S, take, &inquiry);
    const double slowing = truth.ms[0] / simulate(&alone, 0, 3 * ENDS_S, NULL, NULL).ms[0];
    verdict_reach(&inquiry);
    bool is_blamed = false;
    for (size_t i = 0; i < inquiry.cause_count; i++)
        is_blamed |= inquiry.causes[i]->culprits != NULL &&
                     strstr(text_or(inquiry.causes[i]->victims, ""), "victim") != NULL;
    const bool is_false = has_false_culprit(&inquiry, &disk, &truth, slowing) ||
                          (is_blamed && slowing < HARMLESS_FACTOR);
    const bool is_harmed = slowing >= HARMFUL_FACTOR &&
                           truth.in_flight[0] * (1 - 1 / slowing) >= 2 * LEAST_LOST_THREADS;
    const bool is_decidable = slowing < HARMLESS_FACTOR || (is_harmed && saw_quiet);
    const double predicted =
        account_what_if(accounts_find(&inquiry.accounts, "victim"), NULL).no_culprits;
    const bool is_close =
        predicted <= 1.25 * slowing && (!saw_quiet || predicted >= slowing * 2 / 3);
    if (is_false || (is_decidable && is_blamed != is_harmed) ||
        (is_harmed && is_blamed && !is_close))
        print_message("# case %d: slowed %.2f times, predicted %.2f; %s\n", (int)seed, slowing,
                      predicted, inquiry.causes[0]->text);
    score->false_culprits += is_false;
    score->decidable += is_decidable;
    score->right += is_decidable && is_blamed == is_harmed;
    score->predictions += is_harmed && is_blamed;
    score->close_predictions += is_harmed && is_blamed && is_close;
    score->late += is_harmed && !saw_quiet;
    score->found_late += is_harmed && !saw_quiet && is_blamed;
    inquiry_free(&inquiry);
}

TEST(no_culprit_is_false_and_nearly_all_that_can_be_decided_are_right)
{
    struct score score = {0};
    for (uint64_t seed = 0; seed < CASES; seed++)
        judge(seed, &score);
    print_message(
        "# %d false culprits; %d of %d decidable are right; %d of %d without a quiet past "
        "are found; %d of %d predictions are close\n",
        score.false_culprits, score.right, score.decidable, score.found_late, score.late,
        score.close_predictions, score.predictions);
    assert_int_equal(score.false_culprits, 0);
    assert_true(score.right >= 0.95 * score.decidable);
    assert_true(score.close_predictions >= 0.9 * score.predictions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_culprit_is_false_and_nearly_all_that_can_be_decided_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
