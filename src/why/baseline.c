#include "why/baseline.h"

#include "util/text.h"

/* Like loads on a sound device differ by 2 or 3 times, as its caches and its housekeeping vary. */
#define SLOWDOWN_FACTOR 4.0
#define LEAST_OWN_FACTOR 2.5
#define WORSE_FACTOR 3.0
#define LEAST_SECONDS 0.9
#define LEAST_REQUESTS 8.0
/* A mean forgets with this time constant. */
#define MEMORY_S 600.0
/* What lasts so long has become the usual. */
#define LONGEST_WORSE_S 3600.0
#define WORSE_PAUSE_S 30.0

bool usual_is_known(const struct usual_op *usual)
{
    return usual->seconds >= LEAST_SECONDS && usual->requests >= LEAST_REQUESTS;
}

static bool is_established(const struct past_load *past)
{
    return past->seconds >= LEAST_SECONDS && past->requests >= LEAST_REQUESTS;
}

/* Reads, writes and flushes, and sequential and scattered requests, each have their own cost. */
static bool has_like_requests(const struct load_shape *a, const struct load_shape *b)
{
    return fabs(a->read_share - b->read_share) <= 0.25 && are_alike(a->size_kib, b->size_kib, 2) &&
           are_alike(a->flushes_per_op + 0.02, b->flushes_per_op + 0.02, 2) &&
           !(fabs(a->sequential_pct - b->sequential_pct) > 40);
}

/* The longest that those requests would have taken at this size. */
static double scaled_ms(const struct load_shape *past, const struct load_shape *now)
{
    return past->ms * max_known(1, now->size_kib / past->size_kib);
}

/* Programs that keep to a rate get a longer queue from a slower device, and no more done. Without
 * the busy time, that cannot be told from bursts. */
static bool keeps_its_rate(const struct load_shape *past, const struct load_shape *now)
{
    return now->ops_s <= 1.15 * past->ops_s && now->depth > past->depth && known(now->busy_pct);
}

static bool is_like_load(const struct load_shape *past, const struct load_shape *now)
{
    return has_like_requests(past, now) &&
           (are_alike(past->depth, now->depth, 2) || keeps_its_rate(past, now));
}

/* A request's time includes its wait behind the others, which the depth divides out. A queue alone
 * leaves that quotient as it was, or lowers it. */
static bool is_far_slower(const struct load_shape *past, const struct load_shape *now)
{
    const double past_ms = scaled_ms(past, now);
    return past_ms > 0 && now->ms >= SLOWDOWN_FACTOR * past_ms &&
           now->ms / now->depth >= LEAST_OWN_FACTOR * past_ms / past->depth;
}

/* NULL also if the device has been this slow under any like load before. */
static struct past_load *find_faster(struct baseline *baseline, const struct load_shape *now)
{
    struct past_load *longest = NULL;
    for (size_t i = 0; i < KEPT_LOADS && baseline->loads[i].seconds > 0; i++) {
        struct past_load *past = &baseline->loads[i];
        if (!is_established(past) || !is_like_load(&past->shape, now))
            continue;
        if (!is_far_slower(&past->shape, now))
            return NULL;
        if (longest == NULL || past->seconds > longest->seconds)
            longest = past;
    }
    return longest;
}

const struct past_load *baseline_shallower(const struct baseline *baseline,
                                           const struct load_shape *shape)
{
    const struct past_load *deepest = NULL;
    for (size_t i = 0; i < KEPT_LOADS; i++) {
        const struct past_load *past = &baseline->loads[i];
        if (!is_established(past) || !has_like_requests(&past->shape, shape))
            continue;
        if (shape->depth < 2 * past->shape.depth || shape->ms < 2 * scaled_ms(&past->shape, shape))
            continue;
        if (deepest == NULL || past->shape.depth > deepest->shape.depth)
            deepest = past;
    }
    return deepest;
}

static void move_mean(double *mean, double value, double weight)
{
    if (known(value))
        *mean = known(*mean) ? *mean + weight * (value - *mean) : value;
}

static double weight_of(double *seconds, double interval_s)
{
    *seconds += interval_s;
    return min_known(1, interval_s / min_known(*seconds, MEMORY_S));
}

/* The one with this shape, or else the least used, emptied. */
static struct past_load *place_for(struct baseline *baseline, const struct load_shape *shape)
{
    struct past_load *least = &baseline->loads[0];
    for (size_t i = 0; i < KEPT_LOADS && least->seconds > 0; i++) {
        struct past_load *past = &baseline->loads[i];
        if (past->seconds > 0 && are_alike(past->shape.depth, shape->depth, 1.5) &&
            has_like_requests(&past->shape, shape))
            return past;
        if (past->seconds < least->seconds)
            least = past;
    }
    *least = (struct past_load){.shape = *shape};
    return least;
}

static void learn_load(struct baseline *baseline, const struct load_shape *shape, double interval_s)
{
    struct past_load *past = place_for(baseline, shape);
    const double weight = weight_of(&past->seconds, interval_s);
    past->requests += shape->ops_s * interval_s;
    past->beaten_s = 0;
    move_mean(&past->shape.ops_s, shape->ops_s, weight);
    move_mean(&past->shape.size_kib, shape->size_kib, weight);
    move_mean(&past->shape.ms, shape->ms, weight);
    move_mean(&past->shape.depth, shape->depth, weight);
    move_mean(&past->shape.read_share, shape->read_share, weight);
    move_mean(&past->shape.flushes_per_op, shape->flushes_per_op, weight);
    move_mean(&past->shape.sequential_pct, shape->sequential_pct, weight);
}

/* A short spell of speed, as from a drive's cache, must not make all that follows a slowdown. */
static const struct past_load *compare_load(struct baseline *baseline, const struct disk_row *row)
{
    const struct load_shape shape = row_shape(row);
    if (!(shape.size_kib > 0 && shape.ms > 0) || in_flight(&row->op[OP_DISCARD]) >= IN_USE / 2)
        return NULL;
    struct past_load *faster = find_faster(baseline, &shape);
    if (faster == NULL) {
        learn_load(baseline, &shape, row->interval_s);
        return NULL;
    }
    faster->beaten_s += row->interval_s;
    if (faster->beaten_s > MEMORY_S + 10 * faster->seconds)
        faster->requests = 0;
    return faster;
}

static bool is_worse(const struct baseline *baseline, const struct disk_row *row)
{
    for (enum op op = 0; op < OP_KINDS; op++) {
        const struct usual_op *usual = &baseline->usual[op];
        if (row->op[op].ms >= WORSE_FACTOR * usual->ms && usual->ms > 0 &&
            in_flight(&row->op[op]) >= IN_USE / 2 && usual_is_known(usual))
            return true;
    }
    return false;
}

static void learn_usual(struct baseline *baseline, const struct disk_row *row)
{
    for (enum op op = 0; op < OP_KINDS; op++) {
        const struct op_figures *now = &row->op[op];
        struct usual_op *usual = &baseline->usual[op];
        if (!(now->per_s > 0 && known(now->ms)))
            continue;
        const double weight = weight_of(&usual->seconds, row->interval_s);
        usual->requests += now->per_s * row->interval_s;
        move_mean(&usual->ms, now->ms, weight);
        move_mean(&usual->kib_s, now->kib_s, weight);
        move_mean(&usual->per_s, now->per_s, weight);
    }
}

static void note_worse(struct baseline *baseline, const struct disk_row *row)
{
    const struct timestamp began = timestamp_minus(row->time, row->interval_s);
    if (seconds_of(began.ns - baseline->worse_until.ns) > WORSE_PAUSE_S)
        baseline->worse_since = began;
    baseline->worse_until = row->time;
    if (seconds_of(began.ns - baseline->worse_since.ns) > LONGEST_WORSE_S)
        memset(baseline->usual, 0, sizeof baseline->usual);
}

/* After a reboot the name may be another drive's. */
static void check_identity(struct baseline *baseline, const struct disk_row *row)
{
    if (row->id == NULL)
        return;
    const uint32_t id_hash = text_hash(row->id);
    if (baseline->id_hash != 0 && baseline->id_hash != id_hash)
        memset(baseline, 0, sizeof *baseline);
    baseline->id_hash = id_hash;
}

struct comparison baseline_take(struct baseline *baseline, const struct disk_row *row)
{
    if (row->state != STATE_OK || !(row->interval_s > 0) || row->errors > 0)
        return (struct comparison){false, NULL};
    check_identity(baseline, row);
    const struct comparison comparison = {is_worse(baseline, row), compare_load(baseline, row)};
    if (comparison.is_worse)
        note_worse(baseline, row);
    else
        learn_usual(baseline, row);
    return comparison;
}
