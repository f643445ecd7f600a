#include "collect/health/condition_join.h"

#include <stdlib.h>
#include <string.h>

#include "collect/health/source.h"
#include "model/counter_memory.h"
#include "model/tables/disks.h"
#include "util/clock.h"
#include "util/text.h"

/* An answer is stale from so late. */
#define STALE_S 0.5
/* A device keeps the word "errors" so long, so that a person or a scrape sees it. */
#define ERRORS_LINGER_NS (60 * NS_PER_S)

/* What is remembered of a device with errors, or with a block cache. */
struct recent {
    int64_t counting_since_ns, erring_until_ns, hits_until_ns;
    double errors, hit_pct;
    const char *error_name;
};

/* What the answers say of a row, besides its figures. */
struct verdict {
    uint32_t health;
    double harmless_errors;
    bool in_doubt; /* a source is late, or may not be read */
};

struct join {
    struct counter_memory counters;
    struct name_map recents;
    struct verdict *verdicts;
    size_t capacity;
    int64_t frame_ns, now_ns;
    bool is_repeat; /* the sinks have had this frame, so what grows now counts in the next */
};

static void add_text(struct frame *frame, const char **slot, const char *separator,
                     const char *text)
{
    char joined[1024];
    if (text_empty(text) || strstr(text_or(*slot, ""), text) != NULL)
        return;
    text_format(joined, sizeof joined, "%s%s%s", text_or(*slot, ""), *slot != NULL ? separator : "",
                text);
    *slot = arena_keep(&frame->texts, joined);
}

static void take_figure(double *figure, double answer)
{
    if (known(answer))
        *figure = round_thousandths(answer);
}

static void take_levels(const struct condition_row *answer, struct disk_row *row)
{
    take_figure(&row->space_used_pct, answer->space_used_pct);
    take_figure(&row->space_free_kib, answer->space_free_kib);
    take_figure(&row->inodes_used_pct, answer->inodes_used_pct);
    take_figure(&row->pool_metadata_pct, answer->pool_metadata_pct);
    take_figure(&row->rebuild_pct, answer->rebuild_pct);
    take_figure(&row->temperature_c, answer->temperature_c);
    take_figure(&row->wear_pct, answer->wear_pct);
    take_figure(&row->block_cache_dirty_kib, answer->block_cache_dirty_kib);
}

static void take_hits(struct join *join, const struct condition_row *answer, struct disk_row *row,
                      double hits, double misses)
{
    const bool comes_in_lumps = answer->counts_every_s > 0;
    if (!comes_in_lumps || hits + misses > 0) {
        row->block_cache_hits = hits;
        row->block_cache_misses = misses;
        row->block_cache_hit_pct = round_thousandths(100 * ratio(hits, hits + misses));
    }
    if (!comes_in_lumps)
        return;
    struct recent *recent = name_map_obtain(&join->recents, row->device, NULL);
    if (hits + misses > 0) {
        recent->hit_pct = row->block_cache_hit_pct;
        recent->hits_until_ns = join->now_ns + (int64_t)(answer->counts_every_s * 1e9);
    } else if (join->now_ns < recent->hits_until_ns) {
        row->block_cache_hit_pct = recent->hit_pct;
    }
}

static void take_counters(struct join *join, const struct condition_row *answer,
                          struct disk_row *row)
{
    enum { ERRORS, HITS, MISSES, COUNTERS };
    char key[sizeof answer->device + sizeof answer->source];
    double grown[COUNTERS] = {answer->error_count, answer->hit_count, answer->miss_count};
    if (!known(grown[ERRORS]) && !known(grown[HITS]))
        return;
    text_format(key, sizeof key, "%s %s", answer->device, answer->source);
    if (join->is_repeat && counter_memory_has(&join->counters, key))
        return;
    counter_memory_subtract(&join->counters, key, grown, COUNTERS);
    if (row->state == STATE_NEW || row->state == STATE_RESET)
        return;
    if (known(answer->late_s) && or_zero(grown[ERRORS]) + or_zero(grown[HITS] + grown[MISSES]) == 0)
        return;
    if (known(grown[HITS]))
        take_hits(join, answer, row, grown[HITS], grown[MISSES]);
    /* Two sources count the same failure, a disk's and its filesystem's. Tracing is exact. */
    const bool is_traced = known(row->oldest_ms);
    if (!is_traced && (grown[ERRORS] > 0 || !answer->counts_some_errors))
        row->errors = max_known(row->errors, grown[ERRORS]);
}

static struct verdict *verdict_of(const struct join *join, const struct frame *frame,
                                  const struct disk_row *row)
{
    return &join->verdicts[row - disk_at(frame, 0)];
}

static void take_answer(struct join *join, const struct condition_row *answer, double stale_s,
                        struct frame *frame)
{
    struct disk_row *row = frame_find(frame, answer->device);
    if (row == NULL)
        return;
    struct verdict *verdict = verdict_of(join, frame, row);
    const bool is_stale = answer->late_s >= STALE_S || stale_s >= STALE_S;
    take_levels(answer, row);
    take_counters(join, answer, row);
    add_text(frame, &row->health_detail, "; ", answer->detail);
    add_text(frame, &row->filesystem_id, " ", answer->filesystem_id);
    add_text(frame, &row->unseen, " ", answer->unseen);
    add_text(frame, &row->stale, " ", is_stale ? answer->source : NULL);
    verdict->health |= condition_health(answer);
    verdict->harmless_errors = max_known(verdict->harmless_errors, answer->harmless_errors);
    verdict->in_doubt |= is_stale || answer->unseen[0] != '\0';
}

static void count_errors(struct join *join, const struct disk_row *row,
                         const struct verdict *verdict)
{
    struct recent *recent = name_map_obtain(&join->recents, row->device, NULL);
    if (join->now_ns > recent->counting_since_ns + ERRORS_LINGER_NS || recent->errors == 0) {
        recent->counting_since_ns = join->now_ns;
        recent->errors = 0;
    }
    recent->errors += row->errors;
    recent->error_name = row->error_name;
    if (known(row->oldest_ms) || recent->errors > verdict->harmless_errors)
        recent->erring_until_ns = join->now_ns + ERRORS_LINGER_NS;
}

static void judge_errors(struct join *join, struct frame *frame, struct disk_row *row)
{
    struct verdict *verdict = verdict_of(join, frame, row);
    char sentence[96];
    if (row->errors > 0 && !join->is_repeat)
        count_errors(join, row, verdict);
    struct recent *recent =
        join->recents.count > 0 ? name_map_find(&join->recents, row->device) : NULL;
    if (recent != NULL && (row->state == STATE_NEW || row->state == STATE_RESET))
        *recent = (struct recent){.errors = 0};
    if (recent == NULL || join->now_ns >= recent->erring_until_ns)
        return;
    verdict->health |= HEALTH_ERRORS;
    text_format(sentence, sizeof sentence, "errors within the last minute%s%s",
                recent->error_name != NULL ? ": " : "", text_or(recent->error_name, ""));
    add_text(frame, &row->health_detail, "; ", sentence);
}

/* A partition is offline with its disk, and a thin volume full with its pool. */
static void inherit(const struct join *join, struct frame *frame, struct disk_row *row)
{
    struct verdict *verdict = verdict_of(join, frame, row);
    const struct disk_list parents = frame_parents(frame, row);
    for (size_t i = 0; i < parents.count; i++) {
        const uint32_t health = verdict_of(join, frame, parents.rows[i])->health;
        if (row->type == TYPE_PART)
            verdict->health |= health & HEALTH_OFFLINE;
        if (known(parents.rows[i]->pool_metadata_pct) && (health & HEALTH_FULL) != 0) {
            verdict->health |= HEALTH_FULL;
            add_text(frame, &row->health_detail, "; ", "its thin pool is full");
        }
    }
}

static void spell_health(const struct verdict *verdict, struct frame *frame, struct disk_row *row)
{
    static const char *const words[] = {"offline",  "suspended",  "read-only", "full",   "faulty",
                                        "degraded", "rebuilding", "checking",  "errors", "warning"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if ((verdict->health & 1U << i) != 0)
            add_text(frame, &row->health, " ", words[i]);
    if (row->health == NULL && (verdict->health & HEALTH_CHECKED) != 0 && !verdict->in_doubt)
        row->health = "ok";
}

static bool is_recent(void *context, void *record)
{
    const struct recent *recent = record;
    const int64_t until_ns =
        MAX(recent->counting_since_ns + ERRORS_LINGER_NS, recent->erring_until_ns);
    return ((const struct join *)context)->now_ns < MAX(until_ns, recent->hits_until_ns);
}

static void begin(struct join *join, struct frame *frame)
{
    join->is_repeat = join->frame_ns == frame->time.ns;
    join->frame_ns = frame->time.ns;
    join->now_ns = clock_now_ns();
    join->recents.record_size = sizeof(struct recent);
    join->verdicts =
        memory_grow(join->verdicts, &join->capacity, disk_count(frame) + 1, sizeof *join->verdicts);
    memset(join->verdicts, 0, disk_count(frame) * sizeof *join->verdicts);
    for (size_t i = 0; join->is_repeat && i < disk_count(frame); i++) {
        struct disk_row *row = disk_at(frame, i);
        row->health = row->health_detail = row->stale = row->unseen = NULL;
    }
}

static void conclude(struct join *join, struct frame *frame, bool with_health)
{
    struct disk_row *total = frame_total(frame);
    const bool adds_errors = total != NULL && !known(total->errors);
    for (size_t i = 0; i < disk_count(frame); i++) {
        struct disk_row *row = disk_at(frame, i);
        if (adds_errors && row->type == TYPE_DISK)
            total->errors = add_known(total->errors, row->errors);
        if (!with_health || row == total)
            continue;
        judge_errors(join, frame, row);
        inherit(join, frame, row);
        spell_health(verdict_of(join, frame, row), frame, row);
    }
}

void condition_join(void **memory, const struct collect_request *request, struct frame *frame)
{
    if (*memory == NULL)
        *memory = memory_new(1, sizeof(struct join));
    struct join *join = *memory;
    struct table *answers = frame_open_table(frame, &condition_schema);
    begin(join, frame);
    for (size_t i = 0; i < answers->count; i++) {
        struct condition_row *answer = table_row(answers, i);
        if (!answers->state.fresh)
            answer->late_s = or_zero(answer->late_s);
        take_answer(join, answer, answers->state.stale_s, frame);
    }
    conclude(join, frame, (request->needs & NEED_HEALTH) != 0);
    if (!join->is_repeat && answers->count > 0)
        counter_memory_sweep(&join->counters);
    name_map_keep_if(&join->recents, is_recent, join);
    /* The disks have it all now, and the history need not keep it twice. */
    answers->count = frame_open_table(frame, &subject_schema)->count = 0;
}

void condition_join_forget(void *memory)
{
    struct join *join = memory;
    counter_memory_free(&join->counters);
    name_map_clear(&join->recents);
    free(join->verdicts);
    free(join);
}
