#include "model/reuse.h"

#include <stdlib.h>

#include "model/page_values.h"

enum { MOST_FOLLOWED = 16384, PLACES = 2 * MOST_FOLLOWED, INDEX_BITS = 16 };
/* Distances in pages, in steps of under 2%. */
enum { STEPS_PER_OCTAVE = 64, STEP_BITS = 6, DISTANCES = 36 * STEPS_PER_OCTAVE };
/* With fewer, chance alone moves the estimate by over 10 points. */
enum { LEAST_READS = 100, LEAST_PAGES = 50 };
#define FIRST_THRESHOLD (UINT64_MAX / 16)
#define LEAST_THRESHOLD (UINT64_MAX >> 24)
/* A read's weight falls to a half in about a minute, and to nearly nothing in five. */
#define MEAN_LIFE_S 90.0
#define RECENT_S 300.0

struct page {
    uint64_t value;
    float read_s;
    bool live; /* false once it has been read again, and has a later place */
};

struct reuse {
    uint64_t page_bytes, horizon_pages, threshold;
    double now_s, lowered_s;
    /* In pages of all reads, sampled or not; they age. */
    double again[DISTANCES], first, streamed, sampled, all;
    double reads;         /* sampled; it ages too */
    double batch_sampled; /* the part of `sampled` that the open batch has added */
    uint32_t end, live;
    struct page places[PLACES];      /* in the order of their reads */
    uint16_t counts[PLACES + 1];     /* a Fenwick tree of the live places */
    uint16_t index[1 << INDEX_BITS]; /* a page's place plus one, by open addressing */
};

struct reuse *reuse_new(uint64_t page_bytes, uint64_t horizon_bytes)
{
    struct reuse *reuse = memory_new(1, sizeof *reuse);
    reuse->page_bytes = page_bytes;
    reuse->horizon_pages = horizon_bytes / page_bytes;
    reuse->threshold = FIRST_THRESHOLD;
    return reuse;
}

void reuse_free(struct reuse *reuse)
{
    free(reuse);
}

uint64_t reuse_threshold(const struct reuse *reuse)
{
    return reuse->threshold;
}

/* How many pages a followed one stands for. */
static double weight_of_page(const struct reuse *reuse)
{
    return (double)UINT64_MAX / (double)reuse->threshold;
}

static size_t step_of(double pages)
{
    const uint64_t whole = (uint64_t)pages;
    if (whole < STEPS_PER_OCTAVE)
        return whole;
    const uint32_t shift = 63 - (uint32_t)__builtin_clzll(whole) - STEP_BITS;
    return MIN(shift * STEPS_PER_OCTAVE + (whole >> shift), DISTANCES - 1);
}

static double pages_below(size_t step)
{
    const size_t shift = step < STEPS_PER_OCTAVE ? 0 : step / STEPS_PER_OCTAVE - 1;
    return (double)((step - shift * STEPS_PER_OCTAVE) << shift);
}

static void set_live(struct reuse *reuse, uint32_t place, bool live)
{
    const int change = live ? 1 : -1;
    reuse->places[place].live = live;
    reuse->live += (uint32_t)change;
    for (uint32_t at = place + 1; at <= PLACES; at += at & -at)
        reuse->counts[at] = (uint16_t)(reuse->counts[at] + change);
}

static uint32_t live_before(const struct reuse *reuse, uint32_t place)
{
    uint32_t count = 0;
    for (uint32_t at = place; at > 0; at &= at - 1)
        count += reuse->counts[at];
    return count;
}

static uint16_t *slot_of(struct reuse *reuse, uint64_t value)
{
    for (uint64_t at = value * GOLDEN_STEP >> (64 - INDEX_BITS);; at++) {
        uint16_t *slot = &reuse->index[at % COUNT_OF(reuse->index)];
        if (*slot == 0 || reuse->places[*slot - 1].value == value)
            return slot;
    }
}

static void put_last(struct reuse *reuse, struct page page)
{
    reuse->places[reuse->end] = page;
    set_live(reuse, reuse->end++, true);
    *slot_of(reuse, page.value) = (uint16_t)reuse->end;
}

/* Closes the gaps, and drops what is no longer sampled or is beyond the horizon. */
static void tidy(struct reuse *reuse)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < reuse->end; i++)
        if (reuse->places[i].live && reuse->places[i].value < reuse->threshold)
            reuse->places[count++] = reuse->places[i];
    const double within = (double)reuse->horizon_pages / weight_of_page(reuse);
    memset(reuse->counts, 0, sizeof reuse->counts);
    memset(reuse->index, 0, sizeof reuse->index);
    reuse->end = reuse->live = 0;
    for (uint32_t i = count > within ? count - (uint32_t)within : 0; i < count; i++)
        put_last(reuse, reuse->places[i]);
}

void reuse_sample_less(struct reuse *reuse, double factor)
{
    reuse->threshold = MAX((uint64_t)((double)reuse->threshold * factor), LEAST_THRESHOLD);
    reuse->lowered_s = reuse->now_s;
    tidy(reuse);
}

static void make_room(struct reuse *reuse)
{
    tidy(reuse);
    if (reuse->live > MOST_FOLLOWED)
        reuse_sample_less(reuse, (double)MOST_FOLLOWED / reuse->live);
    if (reuse->end == PLACES) { /* even at the least threshold */
        reuse->horizon_pages = (uint64_t)(MOST_FOLLOWED * weight_of_page(reuse));
        tidy(reuse);
    }
}

static void take_page(struct reuse *reuse, uint64_t value, bool sequential)
{
    const double weight = weight_of_page(reuse);
    const uint32_t found = *slot_of(reuse, value);
    if (found > 0) {
        const double distance = reuse->live - live_before(reuse, found - 1);
        reuse->again[step_of(distance * weight)] += weight;
        set_live(reuse, found - 1, false);
    } else {
        reuse->first += weight;
        reuse->streamed += sequential ? weight : 0;
    }
    reuse->reads++;
    reuse->batch_sampled += weight;
    put_last(reuse, (struct page){value, (float)reuse->now_s, true});
    if (reuse->end == PLACES)
        make_room(reuse);
}

void reuse_take(struct reuse *reuse, uint64_t first_value, uint64_t pages, bool sequential)
{
    for (uint64_t i = 0, value = first_value; i < pages; i++, value += GOLDEN_STEP)
        if (value < reuse->threshold)
            take_page(reuse, value, sequential);
}

void reuse_end_batch(struct reuse *reuse, double all_pages)
{
    reuse->sampled += reuse->batch_sampled;
    reuse->all += known(all_pages) ? all_pages : reuse->batch_sampled;
    reuse->batch_sampled = 0;
}

static uint32_t count_recent(const struct reuse *reuse)
{
    uint32_t low = 0;
    for (uint32_t high = reuse->end; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (reuse->places[middle].read_s < reuse->now_s - RECENT_S)
            low = middle + 1;
        else
            high = middle;
    }
    return reuse->live - live_before(reuse, low);
}

static bool has_enough(const struct reuse *reuse)
{
    return reuse->reads >= LEAST_READS && count_recent(reuse) >= LEAST_PAGES;
}

/* The threshold cannot rise, since the pages that it newly took in would seem never to have been
 * read. So where a past flood has left it too low for the present reads, all starts anew. */
static void restart_if_thin(struct reuse *reuse)
{
    const bool settled = reuse->now_s - reuse->lowered_s > 2 * RECENT_S;
    if (reuse->threshold == FIRST_THRESHOLD || !settled || has_enough(reuse))
        return;
    const uint64_t page_bytes = reuse->page_bytes;
    const uint64_t horizon_pages = reuse->horizon_pages;
    memset(reuse, 0, sizeof *reuse);
    reuse->page_bytes = page_bytes;
    reuse->horizon_pages = horizon_pages;
    reuse->threshold = FIRST_THRESHOLD;
}

double reuse_age(struct reuse *reuse, double seconds)
{
    const double kept = 1 / (1 + seconds / MEAN_LIFE_S);
    double *const sums[] = {&reuse->first, &reuse->streamed, &reuse->sampled, &reuse->all,
                            &reuse->reads};
    /* Denormal numbers are slow, so what is left of nothing becomes 0. */
    for (size_t i = 0; i < DISTANCES; i++)
        reuse->again[i] = reuse->again[i] > 1e-6 ? reuse->again[i] * kept : 0;
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        *sums[i] *= kept;
    reuse->now_s += seconds;
    restart_if_thin(reuse);
    return kept;
}

/* A few hot pages, sampled or not, can be most of the reads, and they are hits at any size. So
 * misses are set against the true number of reads, unless chance explains the difference. */
static double count_of_reads(const struct reuse *reuse)
{
    const double off = ratio(reuse->all - reuse->sampled, reuse->sampled);
    return off * off * reuse->reads > 4 ? reuse->all : reuse->sampled;
}

static double share_pct(const struct reuse *reuse, double pages)
{
    return 100 * min_known(1, ratio(pages, count_of_reads(reuse)));
}

static double hit_pct_at(const struct reuse *reuse, double bytes)
{
    const double pages = bytes / (double)reuse->page_bytes;
    const size_t step = step_of(pages);
    const double width = pages_below(step + 1) - pages_below(step);
    const double beyond = max_known(0, pages_below(step + 1) - pages) / width;
    double misses = reuse->first + beyond * reuse->again[step];
    for (size_t i = step + 1; i < DISTANCES; i++)
        misses += reuse->again[i];
    return 100 - share_pct(reuse, misses);
}

/* The least size that leaves no more than so many points of misses for a larger one to save. */
static double size_within(const struct reuse *reuse, double points)
{
    double left = points / 100 * count_of_reads(reuse);
    size_t step = DISTANCES;
    while (step > 0 && (left -= reuse->again[step - 1]) >= 0)
        step--;
    return pages_below(step) * (double)reuse->page_bytes;
}

static void draw_points(const struct reuse *reuse, struct curve_row *curve, struct arena *texts)
{
    double hits[CURVE_POINTS];
    /* A little beyond the working set, and in a round step, so that the picture holds still. */
    const double wanted_pages =
        1.1 * curve->working_set_bytes / CURVE_POINTS / (double)reuse->page_bytes;
    const size_t round_step = (step_of(wanted_pages) | (STEPS_PER_OCTAVE / 8 - 1)) + 1;
    curve->step_bytes = pages_below(round_step) * (double)reuse->page_bytes;
    for (size_t i = 0; i < CURVE_POINTS; i++)
        hits[i] = hit_pct_at(reuse, curve->step_bytes * (double)(i + 1));
    curve_set_points(curve, hits, texts);
}

void reuse_estimate(const struct reuse *reuse, struct curve_row *curve, struct arena *texts)
{
    if (!has_enough(reuse))
        return;
    const double recent_bytes =
        count_recent(reuse) * weight_of_page(reuse) * (double)reuse->page_bytes;
    const double longest_bytes = size_within(reuse, 1);
    /* Slow reads of much data come back to it later than the recent ones can show. */
    curve->working_set_bytes =
        rounded(longest_bytes > 1.05 * recent_bytes ? longest_bytes : recent_bytes);
    curve->first_pct = share_pct(reuse, reuse->first);
    curve->streamed_pct = share_pct(reuse, reuse->streamed);
    if (known(curve->cache_bytes))
        curve->hit_pct = hit_pct_at(reuse, curve->cache_bytes);
    /* The last tenth of a gain can take most of the memory. */
    const double gain = 100 - curve->first_pct - curve->hit_pct;
    curve->enough_bytes = size_within(reuse, max_known(1, gain / 10));
    curve->enough_hit_pct = hit_pct_at(reuse, curve->enough_bytes);
    draw_points(reuse, curve, texts);
}
