/* The cache keeps reading back what it has just evicted. */
#include "analysis/rules/rule.h"
#include "util/text.h"

enum { REFAULT, EVICTED, PRESSURE };

/* About what a hard disk gives at random; less than that hurts nobody. */
#define LEAST_KIB_S 1024.0
#define LEAST_PRESSURE_PCT 5.0
#define LEAST_SECONDS 3.9

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_row *total = frame_total(frame);
    if (total == NULL)
        return;
    const double refault = total->machine.refault_kib_s;
    const double evicted = total->machine.evicted_kib_s;
    /* A large copy evicts without refaults; warming up again refaults without evicting. */
    if (refault >= LEAST_KIB_S && refault >= evicted / 2 && evicted >= refault / 2 &&
        !(total->machine.pressure_some_pct < LEAST_PRESSURE_PCT))
        rule_report(context,
                    &(struct match){
                        total, true, {refault, evicted, total->machine.pressure_some_pct}, NULL});
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matched_s >= LEAST_SECONDS;
}

static void describe(const struct episode *episode, char *text, size_t size)
{
    text_format(text, size, "The cache thrashed for %s, reading back %s while it evicted %s",
                say_seconds(episode->length_s).text, say_speed(episode->means[REFAULT]).text,
                say_speed(episode->means[EVICTED]).text);
    if (known(episode->means[PRESSURE]))
        text_append(text, size, " and tasks waited %.0f%% of the time", episode->means[PRESSURE]);
    text_append(text, size, ": the working set needs more memory, or a higher cgroup limit");
}

const struct rule rule_thrashing = {"thrashing", NO_ONE, 0, 5, look, is_confirmed, describe};
