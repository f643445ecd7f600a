/* bcache's hits and dirty data. */
#include <string.h>

#include "collect/health/source.h"
#include "util/number.h"
#include "util/text.h"

/* The kernel adds to stats_total every 13.6 seconds. */
#define COUNTS_EVERY_S 15.0

static bool ask(const struct sysroot *root, const struct subject_row *subject,
                const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    char text[32];
    uint64_t dirty_bytes = 0;
    if (!sysfs_text(root, subject->device, "bcache/state", text, sizeof text))
        return false;
    condition_add_health(answer, HEALTH_CHECKED);
    if (text_equal(text, "no cache"))
        condition_say(answer, HEALTH_WARNING, "bcache has no cache attached");
    else if (text_equal(text, "inconsistent"))
        condition_say(answer, HEALTH_WARNING,
                      "bcache runs without the dirty data that its cache held");
    answer->hit_count = sysfs_number(root, subject->device, "bcache/stats_total/cache_hits");
    answer->miss_count = sysfs_number(root, subject->device, "bcache/stats_total/cache_misses");
    answer->counts_every_s = COUNTS_EVERY_S;
    /* It gives only a rounded size, such as "1.2M". */
    if (sysfs_text(root, subject->device, "bcache/dirty_data", text, sizeof text) &&
        parse_size(text, &dirty_bytes))
        answer->block_cache_dirty_kib = rounded((double)dirty_bytes / 1024);
    return true;
}

static bool applies(const struct subject_row *subject)
{
    return subject->type == TYPE_OTHER && text_after(subject->device, "bcache") != NULL;
}

const struct condition_source source_bcache = {"bcache", NEED_BLOCK_CACHES | NEED_HEALTH,
                                               .applies = applies, .ask = ask};
