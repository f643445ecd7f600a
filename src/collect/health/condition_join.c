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
/* What was seen of a device's errors holds so long, so that a person or a scrape sees it. */
#define ERRORS_LINGER_NS (60 * NS_PER_S)
/* A sound SCSI disk gives so many error replies as it starts, or when udev looks at it. */
#define USUAL_SUSPECTS 3

/* What is remembered of a device. */
struct recent {
    int64_t erring_until_ns, suspects_until_ns, blind_until_ns, hits_until_ns;
    double suspects, hit_pct;
    const char *error_name;
};

/* What the answers say of a row, besides its figures. */
struct verdict {
    uint32_t health;
    bool in_doubt;          /* a source is late, or may not be read */
    bool sees_all_failures; /* some source would show a sign of any */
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
    enum { ERRORS, SUSPECTS, HITS, MISSES, COUNTERS };
    char key[sizeof answer->device + sizeof answer->source];
    double grown[COUNTERS] = {answer->error_count, answer->suspect_count, answer->hit_count,
                              answer->miss_count};
    if (!known(grown[ERRORS]) && !known(grown[SUSPECTS]) && !known(grown[HITS]))
        return;
    text_format(key, sizeof key, "%s %s", answer->device, answer->source);
    if (join->is_repeat && counter_memory_has(&join->counters, key))
        return;
    counter_memory_subtract(&join->counters, key, grown, COUNTERS);
    if (row->state == STATE_NEW || row->state == STATE_RESET)
        return;
    const double signs = add_known(grown[ERRORS], grown[SUSPECTS]);
    if (known(answer->late_s) && or_zero(signs) + or_zero(grown[HITS] + grown[MISSES]) == 0)
        return;
    if (known(grown[HITS]))
        take_hits(join, answer, row, grown[HITS], grown[MISSES]);
    if (known(row->oldest_ms)) /* tracing is exact */
        return;
    /* On an idle disk no request can have failed, so those were the commands of smartd and such. */
    const bool was_idle = answer->sees_all_failures && row->ops_s == 0 && row->queue == 0;
    if (was_idle && grown[SUSPECTS] > 0)
        grown[SUSPECTS] = 0;
    /* Two sources can count the same failure, a disk's and its filesystem's. */
    row->suspected_errors = max_known(row->suspected_errors, grown[SUSPECTS]);
    if (grown[ERRORS] > 0)
        row->errors = max_known(row->errors, grown[ERRORS]);
    else if (answer->sees_all_failures && add_known(grown[ERRORS], grown[SUSPECTS]) == 0)
        row->errors = or_zero(row->errors);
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
    add_text(frame, &row->deleted_files, " ", answer->deleted_files);
    add_text(frame, &row->unseen, " ", answer->unseen);
    add_text(frame, &row->stale, " ", is_stale ? answer->source : NULL);
    verdict->health |= condition_health(answer);
    verdict->sees_all_failures |= answer->sees_all_failures;
    verdict->in_doubt |= is_stale || answer->unseen[0] != '\0';
}

struct search {
    const struct join *join;
    const struct frame *frame;
    bool is_blind;
};

static bool find_blind_spot(void *context, const struct disk_row *row)
{
    struct search *search = context;
    if (verdict_of(search->join, search->frame, row)->sees_all_failures || known(row->errors) ||
        (row->type == TYPE_NFS && known(row->suspected_errors)))
        return false;
    search->is_blind |= row->parents == NULL;
    return true;
}

/* Requests ended, and neither it nor each of the disks under it counts those that fail. */
static bool is_blind(const struct join *join, const struct frame *frame, const struct disk_row *row)
{
    struct search search = {join, frame, false};
    if (row->ops_s > 0 || row_is_uncounted(row))
        frame_walk_down(frame, row, find_blind_spot, &search);
    return search.is_blind;
}

static void remember_errors(struct join *join, const struct frame *frame,
                            const struct disk_row *row)
{
    const int64_t until_ns = join->now_ns + ERRORS_LINGER_NS;
    const bool blind = is_blind(join, frame, row);
    if (!blind && !(row->errors > 0) && !(row->suspected_errors > 0))
        return;
    struct recent *recent = name_map_obtain(&join->recents, row->device, NULL);
    if (blind)
        recent->blind_until_ns = until_ns;
    if (row->errors > 0) {
        recent->erring_until_ns = until_ns;
        recent->error_name = row->error_name;
    }
    if (row->suspected_errors > 0) {
        recent->suspects = join->now_ns < recent->suspects_until_ns ? recent->suspects : 0;
        recent->suspects += row->suspected_errors;
        recent->suspects_until_ns = until_ns;
    }
}

static void judge_errors(struct join *join, struct frame *frame, struct disk_row *row)
{
    struct verdict *verdict = verdict_of(join, frame, row);
    char sentence[128] = "";
    if (!join->is_repeat)
        remember_errors(join, frame, row);
    struct recent *recent =
        join->recents.count > 0 ? name_map_find(&join->recents, row->device) : NULL;
    if (recent == NULL)
        return;
    if (row->state == STATE_NEW || row->state == STATE_RESET)
        *recent = (struct recent){.suspects = 0};
    if (join->now_ns < recent->erring_until_ns) {
        verdict->health |= HEALTH_ERRORS;
        text_format(sentence, sizeof sentence, "errors within the last minute%s%s",
                    recent->error_name != NULL ? ": " : "", text_or(recent->error_name, ""));
    } else if (join->now_ns < recent->suspects_until_ns && recent->suspects > USUAL_SUSPECTS) {
        verdict->health |= HEALTH_WARNING;
        text_format(sentence, sizeof sentence,
                    "%.0f recent error replies, which may have been retried or harmless",
                    recent->suspects);
    } else if (join->now_ns < recent->blind_until_ns && !known(row->errors)) {
        verdict->in_doubt = true;
        text_copy(sentence, sizeof sentence, "only tracing would show requests that fail");
    }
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
    const int64_t now_ns = ((const struct join *)context)->now_ns;
    return now_ns < recent->erring_until_ns || now_ns < recent->suspects_until_ns ||
           now_ns < recent->blind_until_ns || now_ns < recent->hits_until_ns;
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
        row->health = row->health_detail = row->stale = row->unseen = row->deleted_files = NULL;
    }
}

static void conclude(struct join *join, struct frame *frame, bool with_health)
{
    struct disk_row *total = frame_total(frame);
    const bool adds_errors = total != NULL && !known(total->errors);
    bool hides_some = false;
    for (size_t i = 0; i < disk_count(frame); i++) {
        struct disk_row *row = disk_at(frame, i);
        if (adds_errors && row->type == TYPE_DISK) {
            total->errors = add_known(total->errors, row->errors);
            hides_some |= row_hides_failures(row);
        }
        if (!with_health || row == total)
            continue;
        judge_errors(join, frame, row);
        inherit(join, frame, row);
        spell_health(verdict_of(join, frame, row), frame, row);
    }
    if (hides_some && total->errors == 0)
        total->errors = UNKNOWN;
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
