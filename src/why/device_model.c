#include "why/device_model.h"

#include "model/tables/latencies.h"
#include "model/tables/requests.h"
#include "util/text.h"
#include "why/load.h"
#include "why/parameters.h"

static double tally_ms(const struct tally *tally)
{
    return 1000 * ratio(tally->time_s, tally->requests);
}

/* What like requests of this size would take at most. Time grows no faster than size. */
static double scaled_ms(const struct tally *tally, double size_kib)
{
    return tally_ms(tally) * max_known(1, ratio(size_kib * tally->requests, tally->kib));
}

static void tally_add(struct tally *sum, struct tally more)
{
    const double kept = min_known(1, ratio(MODEL_MEMORY_S, sum->seconds));
    *sum = (struct tally){kept * sum->seconds + more.seconds, kept * sum->requests + more.requests,
                          kept * sum->kib + more.kib, kept * sum->time_s + more.time_s};
}

static struct tally tally_of(const struct op_figures *requests, double seconds)
{
    return (struct tally){seconds, or_zero(requests->per_s) * seconds,
                          or_zero(requests->kib_s) * seconds, in_flight(requests) * seconds};
}

double noise_factor(double requests)
{
    return 1 + NOISE_ALLOWANCE / sqrt(requests);
}

static size_t step_of(double figure, double first, double factor, size_t count)
{
    size_t bucket = 0;
    for (; bucket + 1 < count && figure > first; bucket++)
        figure /= factor;
    return bucket;
}

static void add_cell(struct model_reading *reading, enum op op, double depth, struct tally tally)
{
    /* Some arrays count requests, and no time. */
    if (!(tally.requests > 0 && tally.time_s > 0))
        return;
    const size_t size = step_of(tally.kib / tally.requests, 4, 4, MODEL_SIZES);
    const size_t deep = known(depth) ? step_of(depth, 1, 2, MODEL_DEPTHS) : MODEL_DEPTHS - 1;
    tally_add(&reading->cells[op][size][deep], tally);
}

/* Counters give one cell for each kind of request, at the sample's mean size and depth. */
static void read_cells(const struct parties *parties, struct model_reading *reading)
{
    const struct disk_row *row = parties->row;
    const struct table *requests = frame_table(parties->frame, &request_schema);
    const double seconds = row->interval_s;
    memset(reading->cells, 0, sizeof reading->cells);
    for (size_t i = 0; parties->is_timed && i < requests->count; i++) {
        const struct request_row *cell = table_row(requests, i);
        const struct op_figures figures = {.per_s = cell->requests_s,
                                           .kib_s = cell->kib_s,
                                           .ms = cell->op_ms + or_zero(cell->queued_ms)};
        if (text_equal(text_or(cell->device, ""), row->device))
            add_cell(reading, cell->op, cell->depth, tally_of(&figures, seconds));
    }
    const double depth = parties->is_timed ? 0 : row_depth(row);
    for (enum op op = 0; !parties->is_timed && op < OP_KINDS; op++)
        add_cell(reading, op, depth <= 1 + SMALL_SHARE ? 1 : depth,
                 tally_of(&row->op[op], seconds));
}

/* A mean of few times can be far too low, and more so than too high, since no time is negative.
 * Of exponential times, one mean in 100,000 is too low by more than this. */
static double shortfall_factor(double requests)
{
    return exp(4.3 / sqrt(requests) + 4 / requests);
}

static struct lone_time least_time(const struct tally cells[MODEL_SIZES][MODEL_DEPTHS],
                                   double size_kib)
{
    struct lone_time least = {UNKNOWN, UNKNOWN, UNKNOWN};
    const size_t own_size = step_of(size_kib, 4, 4, MODEL_SIZES);
    for (size_t depth = 0; depth < MODEL_DEPTHS; depth++)
        for (size_t size = 0; size < MODEL_SIZES; size++) {
            const struct tally *cell = &cells[size][depth];
            if (!(cell->requests > 0))
                continue;
            const double ms = scaled_ms(cell, size_kib);
            const double most_ms = ms * shortfall_factor(cell->requests);
            if (!(most_ms >= least.most_ms))
                least = (struct lone_time){ms, most_ms, least.depth};
            if (size == own_size && depth + 1 < MODEL_DEPTHS &&
                noise_factor(cell->requests) <= 1 / (1 - FAIR_SHARE))
                least.depth = min_known(least.depth, 1U << depth);
        }
    return least;
}

/* Lone requests of the sample itself outrank the past, since the device may have changed. */
struct lone_time model_lone_time(const struct device_model *model,
                                 const struct model_reading *reading, enum op op, double size_kib)
{
    struct lone_time least = least_time(model->cells[op], size_kib);
    const struct tally *now = &reading->cells[op][step_of(size_kib, 4, 4, MODEL_SIZES)][0];
    const double now_ms = tally_ms(now) / noise_factor(now->requests);
    if (now_ms > least.most_ms && !reading->pays_for_bulk)
        least = (struct lone_time){tally_ms(now), tally_ms(now), 1};
    return least;
}

double model_ms_at(const struct device_model *model, enum op op, double size_kib, double depth)
{
    const size_t deep = step_of(rounded(depth), 1, 2, MODEL_DEPTHS);
    const struct tally *cell = &model->cells[op][step_of(size_kib, 4, 4, MODEL_SIZES)][deep];
    const bool is_sure = deep + 1 < MODEL_DEPTHS && noise_factor(cell->requests) <= 1 + FAIR_SHARE;
    return is_sure ? scaled_ms(cell, size_kib) : UNKNOWN;
}

void model_add_cells(struct model_reading *sum, const struct model_reading *reading)
{
    for (enum op op = 0; op < OP_KINDS; op++)
        for (size_t size = 0; size < MODEL_SIZES; size++)
            for (size_t depth = 0; depth < MODEL_DEPTHS; depth++) {
                struct tally *cell = &sum->cells[op][size][depth];
                cell->seconds = 0; /* so that it forgets nothing */
                tally_add(cell, reading->cells[op][size][depth]);
            }
}

double model_compare_cells(const struct model_reading *before, const struct model_reading *after)
{
    struct tally then = {0};
    struct tally now = {0};
    double all_s = 0;
    for (enum op op = 0; op < OP_KINDS; op++)
        for (size_t size = 0; size < MODEL_SIZES; size++)
            for (size_t depth = 0; depth < MODEL_DEPTHS; depth++) {
                const struct tally *old = &before->cells[op][size][depth];
                const struct tally *new = &after->cells[op][size][depth];
                all_s += new->time_s;
                /* The last depth has no upper end, so its requests need not be alike. */
                if (!(new->requests > 0) || noise_factor(old->requests) > 1 + FAIR_SHARE ||
                    depth + 1 == MODEL_DEPTHS)
                    continue;
                now.time_s += new->time_s;
                then.time_s += new->requests *scaled_ms(old, new->kib / new->requests) / 1000;
            }
    return now.time_s >= all_s / 2 ? ratio(now.time_s, then.time_s) : UNKNOWN;
}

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
            const struct lone_time past = least_time(model->cells[op], cell->kib / cell->requests);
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
            before_s += has_grown
                            ? these.time_s
                            : these.requests * scaled_ms(usual, these.kib / these.requests) / 1000;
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

void model_read(const struct device_model *model, const struct parties *parties,
                struct model_reading *reading)
{
    const struct disk_row *row = parties->row;
    const struct disk_row *total = frame_total(parties->frame);
    read_cells(parties, reading);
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

/* Its reads and writes. The time before a flush ends may be that of what it has waited for. */
static struct requests transfers_of(const struct party *party)
{
    struct requests transfers = party->does.op[OP_READ];
    requests_add(&transfers, party->does.op[OP_WRITE]);
    return transfers;
}

/* The kind of its requests that takes most of the device's time. */
static struct requests heaviest_of(const struct party *party)
{
    struct requests heaviest = party->does.op[0];
    for (enum op op = 0; op < OP_KINDS; op++)
        if (party->does.op[op].device_share > heaviest.device_share)
            heaviest = party->does.op[op];
    return heaviest;
}

/* On a device that serves several at once, the time between completions is the same whichever
 * request ends it. If it follows their size, and the small ones wait for far longer than their own
 * part, they are served in turn. It cannot follow the size more than in proportion. */
static bool is_served_after(struct requests small, struct requests large)
{
    const double small_ms = 1000 * ratio(small.device_share, small.per_s);
    const double large_ms = 1000 * ratio(large.device_share, large.per_s);
    const double size_factor = requests_size_kib(large) / max_known(1, requests_size_kib(small));
    const bool is_in_proportion = large.kib_s == 0 || large_ms <= size_factor * small_ms;
    return large_ms >= SLOWER_FACTOR * small_ms && is_in_proportion &&
           small_ms >= SHORTEST_SERVICE_MS && requests_ms(small) >= SLOWER_FACTOR * small_ms;
}

/* Two loads can fall into step by chance, but not for long. */
bool model_serves_in_turn(const struct device_model *model, const struct party *small,
                          const struct party *large)
{
    return model->behind_s >= LEAST_EPISODE_S &&
           model->behind_s >= (1 - SMALL_SHARE) * model->beside_s &&
           is_served_after(transfers_of(small), heaviest_of(large));
}

static void learn_order(struct device_model *model, const struct parties *parties)
{
    const struct party *large = NULL;
    bool is_beside = false;
    bool is_behind = false;
    for (size_t i = 0; parties->is_timed && i < parties->count; i++)
        if (large == NULL || parties->at[i].does.device_share > large->does.device_share)
            large = &parties->at[i];
    for (size_t i = 0; large != NULL && i < parties->count; i++) {
        const struct requests few = transfers_of(&parties->at[i]);
        const struct requests bulk = heaviest_of(large);
        if (&parties->at[i] == large || few.in_flight < LEAST_LOST_THREADS ||
            are_alike(requests_size_kib(few), requests_size_kib(bulk), UNLIKE_FACTOR))
            continue;
        is_beside = true;
        is_behind |= is_served_after(few, bulk);
    }
    const double kept = min_known(1, ratio(EPISODE_PAUSE_S, model->beside_s));
    model->beside_s = kept * model->beside_s + (is_beside ? parties->row->interval_s : 0);
    model->behind_s = kept * model->behind_s + (is_behind ? parties->row->interval_s : 0);
}

struct tally model_usual_of(const struct device_model *model, const struct party *party)
{
    const uint32_t name_hash = text_hash(party->first->name);
    for (size_t i = 0; i < MODEL_USERS; i++)
        if (model->users[i].name_hash == name_hash)
            return model->users[i].did;
    return (struct tally){0};
}

bool model_finds_new(const struct device_model *model, const struct party *party)
{
    const struct tally usual = model_usual_of(model, party);
    const struct requests now = activity_requests(&party->does);
    return !(now.kib_s <= UNLIKE_FACTOR * ratio(usual.kib, usual.seconds));
}

bool model_came_later(const struct device_model *model, const struct party *party,
                      const struct party *other)
{
    if (model_finds_new(model, party) != model_finds_new(model, other))
        return model_finds_new(model, party);
    return model_usual_of(model, party).seconds + LEAST_EPISODE_S <
           model_usual_of(model, other).seconds;
}

/* A new one takes the place of the one that was there for the shortest time. */
static void learn_user(struct device_model *model, const struct party *party, double seconds)
{
    const struct requests did = activity_requests(&party->does);
    const uint32_t name_hash = text_hash(party->first->name);
    struct model_user *user = &model->users[0];
    for (size_t i = 0; i < MODEL_USERS && user->name_hash != name_hash; i++)
        if (model->users[i].name_hash == name_hash ||
            model->users[i].did.seconds < user->did.seconds)
            user = &model->users[i];
    if (user->name_hash != name_hash)
        *user = (struct model_user){.name_hash = name_hash};
    tally_add(&user->did, (struct tally){seconds, did.per_s * seconds, did.kib_s * seconds,
                                         activity_waiting(&party->does) * seconds});
}

static void learn_usual(struct device_model *model, const struct parties *parties)
{
    const struct disk_row *row = parties->row;
    const double seconds = row->interval_s;
    double requests = 0;
    for (enum op op = 0; op < OP_KINDS; op++) {
        const struct tally these = tally_of(&row->op[op], seconds);
        if (these.requests > 0)
            tally_add(&model->usual[op], these);
        requests += these.requests;
    }
    tally_add(&model->busy, (struct tally){seconds, requests, 0, row_busy_share(row) * seconds});
    if (known(row->sequential_pct))
        tally_add(&model->sequential,
                  (struct tally){seconds, requests * row->sequential_pct / 100, 0, 0});
    for (size_t i = 0; i < parties->count; i++)
        learn_user(model, &parties->at[i], seconds);
}

void model_learn(struct device_model *model, const struct parties *parties,
                 const struct model_reading *reading)
{
    const struct disk_row *row = parties->row;
    const bool has_slowed = known(reading->usual_ms);
    /* After a reboot, the name may be another drive's. */
    const uint32_t id_hash = row->id != NULL ? text_hash(row->id) : model->id_hash;
    if ((model->id_hash != 0 && model->id_hash != id_hash) || model->worse_s > LOOKS_BACK_S)
        memset(model, 0, sizeof *model);
    model->id_hash = id_hash;
    if (row->state != STATE_OK || row->errors > 0)
        return;
    if (model->worse_s == 0)
        model->worse_by_bulk = reading->pays_for_bulk;
    model->worse_s = reading->is_worse || has_slowed ? model->worse_s + row->interval_s : 0;
    learn_order(model, parties);
    if (model->worse_s == 0)
        learn_usual(model, parties);
    for (enum op op = 0; !has_slowed && !reading->pays_for_bulk && op < OP_KINDS; op++)
        for (size_t size = 0; row->op[op].per_s > 0 && size < MODEL_SIZES; size++)
            for (size_t depth = 0; depth < MODEL_DEPTHS; depth++)
                if (reading->cells[op][size][depth].requests > 0)
                    tally_add(&model->cells[op][size][depth], reading->cells[op][size][depth]);
}
