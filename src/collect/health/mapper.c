/* Device-mapper's state. */
#include <errno.h>

#include "collect/block/mapper_call.h"
#include "collect/health/mapper_status.h"
#include "util/text.h"

static bool take_status(const struct sysroot *root, const char *device,
                        struct condition_row *answer)
{
    struct mapper_reply status;
    struct mapper_reply table;
    if (!mapper_call(root, device, 0, &status))
        return false;
    const struct dm_target_spec *spec = mapper_first_target(&status);
    if (spec == NULL)
        return true;
    struct mapper_target target = {spec->target_type, (const char *)(spec + 1), NULL, spec->length};
    /* No other table is asked for, since dm-crypt's holds its key. */
    if (text_equal(target.type, "writecache") &&
        mapper_call(root, device, DM_STATUS_TABLE_FLAG, &table) &&
        mapper_first_target(&table) != NULL)
        target.table = (const char *)(mapper_first_target(&table) + 1);
    mapper_status_take(&target, answer);
    return true;
}

static bool ask_mapper(const struct sysroot *root, const struct subject_row *subject,
                       const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    if (!sysfs_has(root, subject->device, "dm/name"))
        return false;
    const bool has_gone = !take_status(root, subject->device, answer) && errno == ENXIO;
    if (!has_gone && !known(answer->health))
        text_copy(answer->unseen, sizeof answer->unseen,
                  "Run as root to see thin pools, dm caches, dm-raid and multipath.");
    return true;
}

static bool ask_suspension(const struct sysroot *root, const struct subject_row *subject,
                           const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    const double suspended = sysfs_number(root, subject->device, "dm/suspended");
    if (suspended == 1)
        condition_say(answer, HEALTH_SUSPENDED, "it holds every request until 'dmsetup resume'");
    return known(suspended);
}

static bool applies(const struct subject_row *subject)
{
    return subject->type == TYPE_DM;
}

/* They are two, since the status can hang. */
const struct condition_source source_mapper = {
    "mapper", NEED_SPACE | NEED_FAULTS | NEED_HEALTH | NEED_BLOCK_CACHES, .applies = applies,
    .ask = ask_mapper};
const struct condition_source source_suspension = {"state", NEED_HEALTH, .applies = applies,
                                                   .ask = ask_suspension};
