#include "loop/headroom_test.h"

#include "model/tables/events.h"
#include "util/text.h"

/* The reads outlast the last sample. */
#define SPARE_NS (100 * NS_PER_MS)
enum { MOST_ADDED_DEPTH = 16 };

static const struct finding *cause_to_settle(const struct inquiry *inquiry)
{
    const uint32_t kinds = KIND(busy) | KIND(serial) | KIND(saturated) | KIND(contention);
    for (size_t i = 0; i < inquiry->cause_count; i++) {
        const struct finding *cause = inquiry->causes[i];
        const bool goes_on = seconds_of(inquiry->overview.end.ns - cause->end.ns) <= 1;
        if ((KIND_BIT(cause->kind) & kinds) != 0 && goes_on &&
            device_type_by_name(cause->device) != TYPE_NFS)
            return cause;
    }
    return NULL;
}

bool headroom_test_plan(struct headroom_test *test, const struct inquiry *inquiry,
                        struct error *error)
{
    const struct finding *cause = cause_to_settle(inquiry);
    const struct load *load =
        cause != NULL ? findings_load_of(&inquiry->findings, cause->device) : NULL;
    if (load == NULL)
        return fail(error, "no disk is under a load whose headroom would decide anything");
    const struct load_shape shape = load_shape(load);
    const double size_kib =
        shape.read_share >= 0.5 ? load_mean(load, OP_READ).size_kib : shape.size_kib;
    test->plan = (struct headroom_plan){
        .block_bytes = 4 * KIB * (uint64_t)CLAMP(rounded(or_zero(size_kib) / 4), 1, 256),
        .depth = (uint32_t)CLAMP(rounded(shape.depth / 2), 2, MOST_ADDED_DEPTH),
        .is_sequential = shape.sequential_pct >= 70,
        .time_ns = HEADROOM_TEST_NS + SPARE_NS};
    text_copy(test->plan.device, sizeof test->plan.device, cause->device);
    test->trial = (struct headroom_trial){.before = *load};
    return true;
}

void headroom_test_describe(const struct headroom_test *test, char *text, size_t size)
{
    text_format(text, size, "%s for %s with %u direct reads of %s at a time; nothing is written",
                test->plan.device, say_seconds(seconds_of(HEADROOM_TEST_NS)).text, test->plan.depth,
                say_bytes((double)test->plan.block_bytes).text);
}

bool headroom_test_start(struct headroom_test *test, struct error *error)
{
    test->is_running = headroom_start(&test->probe, &test->plan, error);
    return test->is_running;
}

void headroom_test_take(struct headroom_test *test, const struct frame *frame)
{
    const struct disk_row *row = test->is_running ? frame_find(frame, test->plan.device) : NULL;
    if (row != NULL)
        load_add(&test->trial.during, row);
}

bool headroom_test_judge(struct headroom_test *test, struct monitor *monitor,
                         struct headroom *found, struct error *error)
{
    const struct headroom_progress *progress = test->probe.progress;
    struct headroom_trial *trial = &test->trial;
    if (progress->has_failed)
        return fail(error, "Headroom: %s.", progress->failure.text);
    trial->depth = test->plan.depth;
    trial->read_kib = (double)test->plan.block_bytes / 1024;
    trial->reads_s = ratio((double)progress->reads, trial->during.seconds);
    trial->read_ms = ratio((double)progress->read_ns / 1e6, (double)progress->reads);
    headroom_judge(found, test->plan.device, trial);
    struct buf note = {0};
    buf_add_text(&note, "headroom ");
    headroom_add_text(&note, found);
    monitor_note(monitor, EVENT_OF_WHY, buf_text(&note));
    buf_free(&note);
    return true;
}

void headroom_test_stop(struct headroom_test *test)
{
    headroom_stop(&test->probe);
    *test = (struct headroom_test){.is_running = false};
}
