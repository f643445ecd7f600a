#include "why/slowness.h"

#include "model/tables/latencies.h"
#include "util/text.h"
#include "why/load.h"
#include "why/parameters.h"

/* The depth or the size of the requests in which the time was spent, beside that of all. Near 1,
 * neither a queue nor their size explains why some were slow. `op` may be OP_KINDS, for all. */
static double slow_ones_lead(const struct model_reading *reading, enum op only, bool by_size)
{
    struct tally all = {0};
    struct tally weighted = {0};
    for (enum op op = 0; op < OP_KINDS; op++)
        for (size_t size = 0; (op == only || only == OP_KINDS) && size < MODEL_SIZES; size++)
            for (size_t depth = 0; depth < MODEL_DEPTHS; depth++) {
                const struct tally *cell = &reading->cells[op][size][depth];
                const double figure = by_size
                                          ? max_known(LARGE_KIB, ratio(cell->kib, cell->requests))
                                          : (double)(1U << depth);
                all.requests += cell->requests;
                all.time_s += cell->time_s;
                weighted.requests += figure * cell->requests;
                weighted.time_s += figure * cell->time_s;
            }
    return ratio(weighted.time_s, all.time_s) / ratio(weighted.requests, all.requests);
}

struct spread {
    double median_ms, p99_ms, max_ms;
};

/* A log has one spread for all of a device's requests, which serves if they are of one kind. */
static struct spread spread_of(const struct parties *parties, enum op op)
{
    const struct disk_row *row = parties->row;
    const struct table *latencies = frame_table(parties->frame, &latency_schema);
    for (size_t i = 0; i < latencies->count; i++) {
        const struct latency_row *latency = table_row(latencies, i);
        if (latency->op != op || !text_equal(text_or(latency->device, ""), row->device))
            continue;
        struct histogram times = {0};
        latency_row_add_to(latency, &times);
        return (struct spread){histogram_percentile_ns(&times, 50) / 1e6,
                               histogram_percentile_ns(&times, 99) / 1e6,
                               histogram_percentile_ns(&times, 100) / 1e6};
    }
    if (row->op[op].per_s >= (1 - SMALL_SHARE) * row->ops_s)
        return (struct spread){row->p50_ms, row->p99_ms, row->max_ms};
    return (struct spread){UNKNOWN, UNKNOWN, UNKNOWN};
}

static void read_tail(const struct parties *parties, struct model_reading *reading)
{
    const struct disk_row *row = parties->row;
    const bool knows_queue = parties->is_timed || row_depth(row) <= SERIAL_DEPTH;
    if (!(row->max_ms >= TAIL_FACTOR * row->p50_ms) || !knows_queue ||
        slow_ones_lead(reading, OP_KINDS, true) > 1 + FAIR_SHARE)
        return;
    /* A flush takes as long as the writes before it need. */
    const bool follows_bulk = row->op[OP_WRITE].kib_s > 2 * LARGE_KIB * row->op[OP_FLUSH].per_s;
    double in_tail = 0;
    for (enum op op = 0; op < OP_KINDS; op++) {
        const struct op_figures *requests = &row->op[op];
        if (!(requests->per_s > 0) || op == OP_DISCARD || (op == OP_FLUSH && follows_bulk))
            continue;
        const struct spread spread = spread_of(parties, op);
        const double limit_ms = TAIL_FACTOR * spread.median_ms;
        const double tail_ms = spread.p99_ms >= limit_ms ? spread.p99_ms : spread.max_ms;
        const double excess_ms = requests->ms - spread.median_ms;
        if (!(tail_ms >= limit_ms) || excess_ms > TAIL_REQUEST_SHARE * tail_ms ||
            slow_ones_lead(reading, op, false) > 1 + FAIR_SHARE)
            continue;
        in_tail += max_known(0, requests->per_s * excess_ms / 1000);
        if (!(tail_ms <= reading->tail_ms)) {
            reading->tail_ms = tail_ms;
            reading->median_ms = spread.median_ms;
        }
    }
    const double share = min_known(1, or_zero(ratio(in_tail, row_in_flight(row))));
    reading->tail_share = share >= 1 - FAIR_SHARE - SMALL_SHARE ? share : 0;
}

/* The factor by which lone requests take longer than lone ones did, if they are most of the load.
 */
static double lone_factor(const struct device_model *model, const struct parties *parties,
                          const struct model_reading *reading)
{
    struct tally now = {0};
    double before_s = 0;
    double most_s = 0;
    for (enum op op = OP_READ; op <= OP_WRITE; op++)
        for (size_t size = 0; size < MODEL_SIZES; size++) {
            const struct tally *cell = &reading->cells[op][size][0];
            if (!(cell->requests > 0))
                continue;
            const struct lone_time past = model_least_time(model, op, cell->kib / cell->requests);
            tally_add(&now, *cell);
            before_s += known(past.ms) ? cell->requests * past.ms / 1000 : cell->time_s;
            most_s += known(past.ms) ? cell->requests * past.most_ms / 1000 : cell->time_s;
        }
    const double all_s = row_in_flight(parties->row) * parties->row->interval_s;
    const bool is_clear =
        now.time_s >= all_s / 2 && now.time_s > most_s * noise_factor(now.requests);
    return is_clear ? now.time_s / before_s : UNKNOWN;
}

/* The factor by which requests take longer than usual, if nobody asks for more than usual. A longer
 * queue alone does that too, but it leaves the device's time for each request as it was. */
static double same_load_factor(const struct device_model *model, const struct parties *parties)
{
    const struct disk_row *row = parties->row;
    struct tally now = {0};
    double before_s = 0;
    for (enum op op = 0; op < OP_KINDS; op++) {
        const struct tally *usual = &model->usual[op];
        const struct tally these = tally_of(&row->op[op], row->interval_s);
        const double allowed = noise_factor(these.requests) * (1 + SMALL_SHARE) * these.seconds;
        const bool has_grown =
            !(these.requests <= allowed * ratio(usual->requests, usual->seconds) &&
              these.kib <= allowed * ratio(usual->kib, usual->seconds));
        if (has_grown && these.time_s > SMALL_SHARE * row_in_flight(row) * these.seconds)
            return UNKNOWN;
        tally_add(&now, these);
        if (these.requests > 0)
            before_s += has_grown ? these.time_s
                                  : these.requests *
                                        tally_scaled_ms(usual, these.kib / these.requests) / 1000;
    }
    for (size_t i = 0; i < parties->count; i++)
        if (parties->at[i].first->command != NULL &&
            parties->at[i].does.device_share >= FAIR_SHARE && model->users[0].name_hash != 0 &&
            model_finds_new(model, &parties->at[i]))
            return UNKNOWN;
    const double each_ms = 1000 * row_busy_share(row) * row->interval_s / now.requests;
    const bool is_clear =
        each_ms * (1 - FAIR_SHARE) >= tally_ms(&model->busy) &&
        now.time_s > before_s * noise_factor(now.requests) * noise_factor(model->busy.requests);
    return is_clear ? now.time_s / before_s : UNKNOWN;
}

/* Whatever its depth, a device that is busy for so long for each small request takes so long for a
 * lone one. */
static bool is_slow_in_itself(const struct disk_row *row)
{
    const struct load_shape shape = row_shape(row);
    const double others = in_flight(&row->op[OP_FLUSH]) + in_flight(&row->op[OP_DISCARD]);
    return 1000 * row_busy_share(row) >= SLOW_ALONE_MS * shape.ops_s && shape.ops_s > 0 &&
           !(row->op[OP_READ].kib_s > LARGE_KIB * row->op[OP_READ].per_s) &&
           !(row->op[OP_WRITE].kib_s > LARGE_KIB * row->op[OP_WRITE].per_s) &&
           others < FAIR_SHARE * row_in_flight(row);
}

static void read_slowness(const struct device_model *model, const struct parties *parties,
                          struct model_reading *reading)
{
    const struct disk_row *row = parties->row;
    const double usual_sequential_pct =
        100 * ratio(model->sequential.requests, model->sequential.seconds) /
        ratio(model->busy.requests, model->busy.seconds);
    double factor = UNKNOWN;
    if (!(row->sequential_pct < usual_sequential_pct - UNLIKE_PATTERN_PCT))
        factor = max_known(lone_factor(model, parties, reading),
                           reading->is_worse ? same_load_factor(model, parties) : UNKNOWN);
    if (factor >= SLOWER_FACTOR) {
        reading->slower_share = 1 - 1 / factor;
        reading->usual_ms = row_shape(row).ms / factor;
    } else if (is_slow_in_itself(row)) {
        /* All that is known of a sound device is that it takes under half as long. */
        reading->slower_share =
            1 - SLOW_ALONE_MS / 2 * row_shape(row).ops_s / 1000 / row_busy_share(row);
    }
}

static bool has_new_bulk(const struct device_model *model, const struct parties *parties)
{
    for (size_t i = 0; parties->is_timed && i < parties->count; i++) {
        const struct party *party = &parties->at[i];
        const struct requests requests = activity_requests(&party->does);
        const double seen_s = model_usual_of(model, party).seconds;
        const bool is_new =
            model_finds_new(model, party) ||
            (seen_s < EPISODE_PAUSE_S && seen_s + LEAST_EPISODE_S < model->busy.seconds);
        if (is_new && requests_size_kib(requests) >= LARGE_KIB &&
            requests.kib_s >= (1 - FAIR_SHARE) * parties->row->kib_s)
            return true;
    }
    return false;
}

void slowness_read(const struct device_model *model, const struct parties *parties,
                   struct model_reading *reading)
{
    const struct disk_row *row = parties->row;
    const struct disk_row *total = frame_total(parties->frame);
    model_read_cells(parties, reading);
    reading->is_worse = reading->pays_for_bulk = false;
    reading->tail_share = reading->slower_share = 0;
    reading->median_ms = reading->tail_ms = reading->usual_ms = UNKNOWN;
    reading->is_short_of_cpu = false;
    if (row_in_flight(row) < LEAST_LOST_THREADS)
        return;
    for (enum op op = 0; op < OP_KINDS; op++)
        reading->is_worse |= in_flight(&row->op[op]) >= LEAST_LOST_THREADS &&
                             row->op[op].ms >= SLOWER_FACTOR * tally_ms(&model->usual[op]) &&
                             model->usual[op].time_s > 0;
    reading->pays_for_bulk = reading->is_worse && (model->worse_s == 0 || model->worse_by_bulk) &&
                             has_new_bulk(model, parties);
    if (reading->pays_for_bulk)
        return;
    read_tail(parties, reading);
    if (reading->tail_share == 0)
        read_slowness(model, parties, reading);
    const double ms =
        reading->tail_share > 0 ? reading->tail_ms : row_shape(row).ms / row_depth(row);
    reading->is_short_of_cpu = (row->type == TYPE_LOOP || row->type == TYPE_DM) && total != NULL &&
                               total->machine.cpu_pressure_pct >= CROWDED_CPU_PCT &&
                               ms < TIME_SLICES_MS;
}
