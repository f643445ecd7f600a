#include "why/device_model.h"

#include "model/tables/requests.h"
#include "util/text.h"
#include "why/load.h"
#include "why/parameters.h"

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
void model_read_cells(const struct parties *parties, struct model_reading *reading)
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

struct lone_time model_least_time(const struct device_model *model, enum op op, double size_kib)
{
    struct lone_time least = {UNKNOWN, UNKNOWN, UNKNOWN};
    const size_t own_size = step_of(size_kib, 4, 4, MODEL_SIZES);
    for (size_t depth = 0; depth < MODEL_DEPTHS; depth++)
        for (size_t size = 0; size < MODEL_SIZES; size++) {
            const struct tally *cell = &model->cells[op][size][depth];
            if (!(cell->requests > 0))
                continue;
            const double ms = tally_scaled_ms(cell, size_kib);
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
    struct lone_time least = model_least_time(model, op, size_kib);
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
    return is_sure ? tally_scaled_ms(cell, size_kib) : UNKNOWN;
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
                then.time_s += new->requests *tally_scaled_ms(old, new->kib / new->requests) / 1000;
            }
    return now.time_s >= all_s / 2 ? ratio(now.time_s, then.time_s) : UNKNOWN;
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
