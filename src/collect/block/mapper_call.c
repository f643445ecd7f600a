#include "collect/block/mapper_call.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

bool mapper_call(const struct sysroot *root, const char *device, uint32_t flags,
                 struct mapper_reply *reply)
{
    /* Without NOFLUSH, a thin pool or a cache would write its metadata. */
    reply->head = (struct dm_ioctl){.version = {DM_VERSION_MAJOR},
                                    .data_size = sizeof *reply - 1,
                                    .data_start = offsetof(struct mapper_reply, targets),
                                    .flags = flags | DM_NOFLUSH_FLAG};
    reply->targets[sizeof reply->targets - 1] = '\0';
    if (!sysfs_text(root, device, "dm/name", reply->head.name, sizeof reply->head.name)) {
        errno = ENXIO;
        return false;
    }
    int control = openat(root->fd, "dev/mapper/control", O_RDONLY | O_CLOEXEC);
    const bool answered = control >= 0 && ioctl(control, DM_TABLE_STATUS, reply) == 0;
    io_close(&control);
    return answered;
}

const struct dm_target_spec *mapper_first_target(const struct mapper_reply *reply)
{
    const struct dm_ioctl *head = &reply->head;
    const bool has_one = head->target_count > 0 &&
                         head->data_start + sizeof(struct dm_target_spec) < head->data_size;
    return has_one ? (const void *)((const char *)reply + head->data_start) : NULL;
}

double mapper_field(const char *line, size_t index)
{
    uint64_t value = 0;
    for (; index > 0; index--) {
        line += strcspn(line, " /");
        line += strspn(line, " /");
    }
    return scan_u64(&line, &value) ? (double)value : UNKNOWN;
}
