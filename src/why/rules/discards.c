/* Trimming takes the device's time. */
#include "why/rules/rule.h"

enum { SHARE, DISCARDS_S, DISCARDED_KIB_S, OTHERS_IN_FLIGHT, OTHERS_S };

#define LEAST_SHARE 0.4
#define LEAST_SECONDS 1.9
/* Among more requests than this, a discard that is no slower than they are only queues with them.
 */
#define CROWD_FACTOR 16.0
#define OWN_COST_FACTOR 3.0

static bool only_queue(const struct op_figures *discards, const struct load_shape *others)
{
    if (discards->ms < others->ms / 2)
        return true;
    return others->ops_s > CROWD_FACTOR * discards->per_s &&
           discards->ms < OWN_COST_FACTOR * others->ms;
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++) {
        const struct disk_row *row = rows.rows[i];
        const struct op_figures *discards = &row->op[OP_DISCARD];
        if (!(discards->per_s > 0) && row->state != STATE_STALLED)
            continue;
        const struct load_shape others = row_shape(row);
        const bool matches = in_flight(discards) >= LEAST_SHARE && !only_queue(discards, &others) &&
                             layer_takes_time(frame, row);
        rule_report(
            context,
            &(struct match){row, matches,
                            .figures = {in_flight(discards), or_zero(discards->per_s),
                                        or_zero(discards->kib_s),
                                        or_zero(others.ops_s * others.ms) / 1000, others.ops_s}});
    }
}

static bool is_confirmed(const struct episode *episode)
{
    return episode->matches > 1 && episode_length_s(episode) >= LEAST_SECONDS &&
           episode_mean(episode, SHARE) >= LEAST_SHARE;
}

/* Tracing charges a discard to nobody. Whoever sends them waits, and moves next to nothing. */
static double suspect_trimmer(const struct user_total *program)
{
    const bool moves = user_moved_kib(program) + program->dirtied_kib > 16 * program->waited_s &&
                       !(program->request_s < program->waited_s / 4 && program->requests > 0);
    const bool is_known = text_has_word("fstrim blkdiscard", ' ', program->command);
    if (program->is_kernel || (moves && !is_known))
        return 0;
    return program->waited_s * (is_known ? 10 : 1);
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const double *mean = subject->means;
    draft_say(draft, "%s spent %.0f%% of %s on discards (%s a second, %s each, %s)", subject->place,
              100 * min_known(1, mean[SHARE]), say_seconds(subject->length_s).text,
              say_number(mean[DISCARDS_S]).text,
              say_seconds(ratio(mean[SHARE], mean[DISCARDS_S])).text,
              say_speed(mean[DISCARDED_KIB_S]).text);
    if (mean[OTHERS_S] > 0)
        draft_say(draft, ", and its reads and writes took %s",
                  say_seconds(mean[OTHERS_IN_FLIGHT] / mean[OTHERS_S]).text);
    if (subject->suspect != NULL)
        draft_say(draft, ". %s sends them", program_name_of(subject->suspect).text);
    advise_fewer_discards(draft, &subject->where);
}

const struct rule rule_discards = {.pause_s = 5,
                                   .explains =
                                       KIND(stall) | KIND(flush_bound) | KIND(writeback) | SLOWNESS,
                                   .look = look,
                                   .is_confirmed = is_confirmed,
                                   .describe = describe,
                                   .suspicion = suspect_trimmer};
