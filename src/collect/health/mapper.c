/* Device-mapper's state. libdevmapper is not used: it makes device nodes that it misses, and is not
 * for threads. */
#include <errno.h>
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "collect/health/mapper_status.h"
#include "util/io.h"
#include "util/text.h"

struct reply {
    struct dm_ioctl head;
    char targets[16384];
};

/* Without NOFLUSH, a thin pool or a cache would write its metadata. */
static bool call(int control, const char *name, uint32_t flags, struct reply *reply)
{
    reply->head = (struct dm_ioctl){.version = {DM_VERSION_MAJOR},
                                    .data_size = sizeof *reply - 1,
                                    .data_start = offsetof(struct reply, targets),
                                    .flags = flags | DM_NOFLUSH_FLAG};
    reply->targets[sizeof reply->targets - 1] = '\0';
    text_copy(reply->head.name, sizeof reply->head.name, name);
    return ioctl(control, DM_TABLE_STATUS, reply) == 0;
}

/* A device of many targets is a plain volume in many pieces, so the first stands for all. */
static const struct dm_target_spec *first_target(const struct reply *reply)
{
    const struct dm_ioctl *head = &reply->head;
    const bool has_one = head->target_count > 0 &&
                         head->data_start + sizeof(struct dm_target_spec) < head->data_size;
    return has_one ? (const void *)((const char *)reply + head->data_start) : NULL;
}

static bool take_status(int control, const char *name, struct condition_row *answer)
{
    struct reply status;
    struct reply table;
    if (!call(control, name, 0, &status))
        return false;
    const struct dm_target_spec *spec = first_target(&status);
    if (spec == NULL)
        return true;
    struct mapper_target target = {spec->target_type, (const char *)(spec + 1), NULL, spec->length};
    /* No other table is asked for, since dm-crypt's holds its key. */
    if (text_equal(target.type, "writecache") &&
        call(control, name, DM_STATUS_TABLE_FLAG, &table) && first_target(&table) != NULL)
        target.table = (const char *)(first_target(&table) + 1);
    mapper_status_take(&target, answer);
    return true;
}

static bool ask_mapper(const struct sysroot *root, const struct subject_row *subject,
                       const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    char name[DM_NAME_LEN];
    if (!sysfs_text(root, subject->device, "dm/name", name, sizeof name))
        return false;
    int control = openat(root->fd, "dev/mapper/control", O_RDONLY | O_CLOEXEC);
    const bool has_gone = control >= 0 && !take_status(control, name, answer) && errno == ENXIO;
    if (!has_gone && !known(answer->health))
        text_copy(answer->unseen, sizeof answer->unseen,
                  "Run as root to see thin pools, dm caches, dm-raid and multipath.");
    io_close(&control);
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
