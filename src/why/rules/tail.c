/* Most requests are quick, and a few take so long that they are most of the waiting. */
#include "why/rules/rule.h"

enum { SLOW_IN_FLIGHT, IN_FLIGHT, MEDIAN_MS, SLOW_PER_S, OPS_S };

/* Seeks and queues spread a sound device's times by up to 10 times its median. */
#define LEAST_FACTOR 15.0
#define MOST_SLOW_SHARE 0.15
#define LEAST_WAITING_SHARE 0.5
#define LEAST_SLOW_REQUESTS 3.0
#define LEAST_SECONDS 1.9
/* Moving so much takes a device about as long as one more request. */
#define KIB_PER_REQUEST 128.0
#define UNLIKE_SIZE_FACTOR 8.0

/* Large requests among small ones are slow for a reason. */
static bool has_unlike_users(struct rule_context *context, const struct disk_row *row)
{
    double smallest_kib = UNKNOWN;
    double largest_kib = UNKNOWN;
    for (const struct device_use *use = rule_users(context, row); use != NULL; use = use->next) {
        const struct process_row *process = use->process;
        if (process == NULL || !(process->ops_s * process->op_ms >= 100 * row_in_flight(row)))
            continue;
        const double kib_s = process->read_kib_s + max_known(process->owed_kib_s, 0);
        smallest_kib = min_known(smallest_kib, kib_s > 0 ? kib_s / process->ops_s : UNKNOWN);
        largest_kib = max_known(largest_kib, kib_s / process->ops_s);
    }
    return largest_kib >= UNLIKE_SIZE_FACTOR * smallest_kib;
}

/* So are flushes among writes, a burst of writeback, and all that queues behind those. */
static bool is_of_other_kind(const struct disk_row *row, double slow_in_flight)
{
    const struct op_figures *writes = &row->op[OP_WRITE];
    const double flushing = flushes_have_tail(row) ? 0 : in_flight(&row->op[OP_FLUSH]);
    if (flushing + in_flight(&row->op[OP_DISCARD]) >= slow_in_flight / 2)
        return true;
    const bool is_bulk = writes->size_kib >= KIB_PER_REQUEST / 2 ||
                         in_flight(writes) >= 16 * or_zero(row->busy_pct) / 100;
    if (is_bulk && in_flight(writes) >= slow_in_flight / 4)
        return true;
    for (enum op op = OP_READ; op <= OP_WRITE; op++) {
        const struct op_figures *own = &row->op[op];
        const bool all_are_slow = own->ms >= LEAST_FACTOR * row->p50_ms &&
                                  own->ms >= row->max_ms / 4 && own->per_s < row->ops_s / 2;
        if (all_are_slow && own->per_s * row->interval_s >= LEAST_SLOW_REQUESTS)
            return true;
    }
    return false;
}

static void look_at(struct rule_context *context, const struct frame *frame,
                    const struct disk_row *row)
{
    const struct load_shape shape = row_shape(row);
    const double slow_ms = row->p99_ms >= LEAST_FACTOR * row->p50_ms ? row->p99_ms : row->max_ms;
    const double quick_ms = row->p50_ms * (1 + shape.size_kib / KIB_PER_REQUEST);
    const double slow_in_flight = max_known(0, shape.ops_s * (shape.ms - row->p50_ms) / 1000);
    const double slow_s = 1000 * slow_in_flight / slow_ms;
    const bool stands_out =
        slow_ms >= LEAST_FACTOR * row->p50_ms && slow_in_flight >= IN_USE &&
        shape.ms >= 1.5 * quick_ms &&
        slow_s <= max_known(MOST_SLOW_SHARE * shape.ops_s, 1.5 / row->interval_s);
    const bool matches = stands_out && !is_of_other_kind(row, slow_in_flight) &&
                         layer_takes_time(frame, row) && !layer_may_lack_cpu(frame, row, slow_ms) &&
                         !has_unlike_users(context, row);
    rule_report(context,
                &(struct match){row, matches,
                                .figures = {matches ? slow_in_flight : 0, row_in_flight(row),
                                            row->p50_ms, matches ? slow_s : 0, shape.ops_s}});
}

static void look(struct rule_context *context, const struct frame *frame)
{
    const struct disk_list rows = rule_rows(context);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.rows[i]->p50_ms > 0 && rows.rows[i]->ops_s > 0)
            look_at(context, frame, rows.rows[i]);
}

static bool is_confirmed(const struct episode *episode)
{
    const double *sum = episode->sums.weighted;
    return episode_length_s(episode) >= LEAST_SECONDS &&
           sum[SLOW_PER_S] >= LEAST_SLOW_REQUESTS - 0.5 &&
           ((double)episode->matches >= LEAST_SLOW_REQUESTS || episode->matched_s >= 10) &&
           sum[SLOW_IN_FLIGHT] >= LEAST_WAITING_SHARE * sum[IN_FLIGHT] &&
           episode_mean(episode, SLOW_IN_FLIGHT) >= IN_USE / 2;
}

static void describe(const struct subject *subject, struct draft *draft)
{
    const double *mean = subject->means;
    draft_say(draft,
              "%s has a long tail. Most requests take %s, but about 1 in %s takes %s, and those "
              "were %.0f%% of the waiting for %s",
              subject->place, say_ms(mean[MEDIAN_MS]).text,
              say_number(rounded(mean[OPS_S] / mean[SLOW_PER_S])).text,
              say_seconds(mean[SLOW_IN_FLIGHT] / mean[SLOW_PER_S]).text,
              100 * mean[SLOW_IN_FLIGHT] / mean[IN_FLIGHT], say_seconds(subject->length_s).text);
    draft_say_layer(draft, subject);
    draft_advise(draft,
                 "check the drive's health and firmware, and the kernel's log for resets; on "
                 "a virtual disk, ask about its host");
}

const struct rule rule_tail = {.pause_s = 10,
                               .explains = KIND(slowdown) | ANY_LIMIT,
                               .look = look,
                               .is_confirmed = is_confirmed,
                               .describe = describe};
