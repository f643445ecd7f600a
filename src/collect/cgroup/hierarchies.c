#include "collect/cgroup/hierarchies.h"

#include <string.h>

#include "util/io.h"
#include "util/text.h"

static bool has_file(const struct sysroot *root, const struct mount *mount, const char *file)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, ".%s/%s", mount->target, file);
    return io_exists(root->fd, path);
}

static bool is_of_kind(const struct sysroot *root, const struct mount *mount,
                       enum hierarchy_kind kind)
{
    if (!text_equal(mount->type, kind == HIERARCHY_UNIFIED ? "cgroup2" : "cgroup"))
        return false;
    switch (kind) {
    case HIERARCHY_BLKIO:
        return has_file(root, mount, "blkio.throttle.read_bps_device");
    case HIERARCHY_MEMORY:
        return has_file(root, mount, "memory.limit_in_bytes");
    case HIERARCHY_SYSTEMD:
        return text_equal(text_or(strrchr(mount->target, '/'), ""), "/systemd");
    default:
        return true;
    }
}

/* One that shows more comes first. One from outside this cgroup namespace has no true paths, and
 * comes last. */
static size_t rank_of(const struct mount *mount)
{
    return text_after(mount->root, "/..") != NULL ? PATH_MAX : strlen(mount->root);
}

void hierarchies_find(const struct sysroot *root, const struct mounts *mounts,
                      struct hierarchy found[HIERARCHIES])
{
    for (enum hierarchy_kind kind = 0; kind < HIERARCHIES; kind++) {
        const struct mount *best = NULL;
        for (size_t i = 0; i < mounts->count; i++) {
            const struct mount *mount = &mounts->all[i];
            const bool is_better = best == NULL || rank_of(mount) < rank_of(best);
            if (is_better && is_of_kind(root, mount, kind) &&
                mounts_of_path(mounts, mount->target) == mount)
                best = mount;
        }
        text_format(found[kind].directory, PATH_MAX, "%s%s", best != NULL ? "." : "",
                    best != NULL ? best->target : "");
        text_copy(found[kind].top, PATH_MAX,
                  best != NULL && rank_of(best) < PATH_MAX ? best->root : "/");
    }
}
