#include "collect/block/foreign_mounts.h"

#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* No descriptor is kept to hear of changes, since that would keep a namespace's mounts alive. */
#define KEPT_NS (3 * NS_PER_S)

static void release_table(void *record)
{
    mounts_free(record);
}

const struct mounts *foreign_mounts_of(struct foreign_mounts *foreign, const struct sysroot *root,
                                       int32_t pid)
{
    char path[48];
    char own[48];
    char other[48];
    text_format(path, sizeof path, "proc/%d/ns/mnt", pid);
    if (!io_read_link(root->fd, path, other, sizeof other))
        return NULL;
    if (io_read_link(root->fd, "proc/self/ns/mnt", own, sizeof own) && text_equal(own, other))
        return NULL;
    if (clock_now_ns() - foreign->cleared_ns > KEPT_NS) {
        foreign_mounts_free(foreign);
        foreign->by_namespace = NAME_MAP_OF(struct mounts, release_table);
        foreign->cleared_ns = clock_now_ns();
    }
    bool added = false;
    struct mounts *mounts = name_map_obtain(&foreign->by_namespace, other, &added);
    if (added)
        mounts_load_of_process(mounts, root, pid);
    return mounts;
}

void foreign_mounts_free(struct foreign_mounts *foreign)
{
    name_map_clear(&foreign->by_namespace);
}
