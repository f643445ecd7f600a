#include "collect/health/mapper_status.h"

#include <string.h>

#include "collect/block/mapper_call.h"
#include "util/number.h"
#include "util/text.h"

static double share_pct(double part, double all)
{
    return rounded(1e4 * ratio(min_known(part, all), known(part) ? all : 0)) / 100;
}

static void take_mode(const struct mapper_target *target, struct condition_row *answer)
{
    if (text_has_word(target->status, ' ', "ro"))
        condition_say(answer, HEALTH_READ_ONLY, "its metadata is read-only");
    if (text_has_word(target->status, ' ', "needs_check"))
        condition_say(answer, HEALTH_WARNING, "its metadata needs a check");
}

static void take_pool(const struct mapper_target *target, struct condition_row *answer)
{
    enum { METADATA_USED = 1, METADATA_BLOCKS, USED, BLOCKS };
    const double used = mapper_field(target->status, USED);
    const double blocks = mapper_field(target->status, BLOCKS);
    answer->space_used_pct = share_pct(used, blocks);
    answer->space_free_kib =
        used <= blocks ? (blocks - used) * floor(ratio((double)target->sectors, blocks)) / 2
                       : UNKNOWN;
    answer->pool_metadata_pct = share_pct(mapper_field(target->status, METADATA_USED),
                                          mapper_field(target->status, METADATA_BLOCKS));
    if (used >= blocks || text_has_word(target->status, ' ', "out_of_data_space"))
        condition_say(answer, HEALTH_FULL,
                      "the thin pool has no space left, so writes to new blocks wait or fail");
    else if (answer->pool_metadata_pct >= 100)
        condition_say(answer, HEALTH_FULL, "the thin pool has no space left for its metadata");
    take_mode(target, answer);
}

static void take_cache(const struct mapper_target *target, struct condition_row *answer)
{
    enum { BLOCK_SECTORS = 3, READ_HITS = 6, READ_MISSES, DIRTY_BLOCKS = 12 };
    answer->hit_count = mapper_field(target->status, READ_HITS);
    answer->miss_count = mapper_field(target->status, READ_MISSES);
    answer->block_cache_dirty_kib = mapper_field(target->status, DIRTY_BLOCKS) *
                                    mapper_field(target->status, BLOCK_SECTORS) / 2;
    take_mode(target, answer);
}

/* It counts blocks and not requests, and before Linux 5.15 neither. */
static void take_writecache(const struct mapper_target *target, struct condition_row *answer)
{
    enum { FAILURE, BLOCKS, FREE_BLOCKS, READ_BLOCKS = 4, READ_HITS };
    enum { TABLE_BLOCK_BYTES = 3 };
    const double held =
        mapper_field(target->status, BLOCKS) - mapper_field(target->status, FREE_BLOCKS);
    answer->hit_count = mapper_field(target->status, READ_HITS);
    answer->miss_count = mapper_field(target->status, READ_BLOCKS) - answer->hit_count;
    answer->block_cache_dirty_kib =
        held >= 0 ? held * mapper_field(text_or(target->table, ""), TABLE_BLOCK_BYTES) / 1024
                  : UNKNOWN;
    if (mapper_field(target->status, FAILURE) != 0)
        condition_say(answer, HEALTH_WARNING, "the write cache has had an error");
}

/* "raid1 2 Aa DONE/ALL recover MISMATCHES ...": a letter for each member. */
static void take_raid(const struct mapper_target *target, struct condition_row *answer)
{
    enum { DONE = 3, ALL, MISMATCHES = 6 };
    char words[5][256] = {""};
    const char *at = target->status;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        text_next_word(&at, ' ', words[i], sizeof words[i]);
    const char *members = words[2];
    const char *action = words[4];
    const size_t sound = strspn(members, "A");
    const bool recovers = text_equal(action, "recover") && members[sound] != '\0';
    if (strpbrk(members, "D-") != NULL || recovers)
        condition_say(answer, HEALTH_DEGRADED, "the array lacks a member (%.32s)", members);
    condition_say_mismatches(answer, words[0], mapper_field(target->status, MISMATCHES));
    const double done_pct =
        share_pct(mapper_field(target->status, DONE), mapper_field(target->status, ALL));
    if (!(done_pct < 100) || text_has_word("idle frozen", ' ', action))
        return;
    answer->rebuild_pct = done_pct;
    condition_say(answer,
                  text_has_word("check repair", ' ', action) ? HEALTH_CHECKING : HEALTH_REBUILDING,
                  "a %.16s is running", recovers ? "recovery" : action);
}

/* "2 253:1 253:2 DONE/ALL 1 AD ...": its legs, and then a letter for each, which is A if it is
 * well. */
static void take_mirror(const struct mapper_target *target, struct condition_row *answer)
{
    const char *progress = strchr(target->status, '/');
    char legs[64] = "";
    for (size_t i = 0; i < 3; i++)
        text_next_word(&progress, ' ', legs, sizeof legs);
    if (legs[strspn(legs, "A")] != '\0')
        condition_say(answer, HEALTH_DEGRADED, "a leg of the mirror has failed (%s)", legs);
}

/* Each path is "MAJOR:MINOR A" or "MAJOR:MINOR F". */
static void take_multipath(const struct mapper_target *target, struct condition_row *answer)
{
    uint32_t paths = 0;
    uint32_t failed = 0;
    for (const char *at = target->status; (at = strchr(at, ':')) != NULL; at++, paths++)
        failed += text_after(at + strcspn(at, " "), " F") != NULL;
    if (paths == 0)
        condition_say(answer, HEALTH_OFFLINE, "it has no path left");
    else if (failed > 0)
        condition_say(answer, failed == paths ? HEALTH_OFFLINE : HEALTH_DEGRADED,
                      "%u of its %u paths %s failed", failed, paths, failed == 1 ? "has" : "have");
}

void mapper_status_take(const struct mapper_target *target, struct condition_row *answer)
{
    static const struct {
        const char *type;
        void (*take)(const struct mapper_target *target, struct condition_row *answer);
    } types[] = {{"thin-pool", take_pool}, {"cache", take_cache},   {"writecache", take_writecache},
                 {"raid", take_raid},      {"mirror", take_mirror}, {"multipath", take_multipath}};
    condition_add_health(answer, HEALTH_CHECKED);
    if (text_has_word("Fail Error Invalid Overflow", ' ', target->status)) {
        condition_say(answer, HEALTH_OFFLINE, "its %s target says '%s'", target->type,
                      target->status);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(target->type, types[i].type))
            types[i].take(target, answer);
}
