#include "collect/trace/paths.h"

#include <sys/sysmacros.h>

#include "util/text.h"

void paths_join(const struct path_parts *parts, struct buf *out)
{
    if (!parts->whole)
        buf_add_text(out, "...");
    if (parts->length == 0)
        buf_add_char(out, '/');
    for (size_t end = MIN(parts->length, sizeof parts->bytes); end > 0;) {
        const char *before = memrchr(parts->bytes, '\0', end - 1);
        const size_t start = before != NULL ? (size_t)(before - parts->bytes) + 1 : 0;
        buf_add_char(out, '/');
        buf_add(out, parts->bytes + start, end - 1 - start);
        end = start;
    }
}

static enum path_kind show_path(struct all_device_stats *devices, uint32_t filesystem, int32_t pid,
                                const char *inner, struct buf *out)
{
    const dev_t number =
        makedev(filesystem >> KERNEL_MINOR_BITS, filesystem % (1U << KERNEL_MINOR_BITS));
    if (mounts_show_path(devices->mounts, number, inner, out))
        return PATH_OWN;
    const struct mounts *foreign = foreign_mounts_of(&devices->foreign, devices->root, pid);
    if (foreign != NULL && mounts_show_path(foreign, number, inner, out))
        return PATH_FOREIGN;
    return PATH_LEADS_NOWHERE;
}

enum path_kind paths_name_file(struct all_device_stats *devices, const struct file_name *file,
                               int32_t pid, const char *device, struct buf *out)
{
    static struct buf inner; /* kept, so that a file allocates nothing */
    enum path_kind kind = PATH_LEADS_NOWHERE;
    inner.length = 0;
    /* The kernel drops the name of a closed file under pressure, even while its data is dirty. */
    if (file->path.length == 0 && !file->path.whole)
        buf_printf(&inner, "inode %llu", file->number);
    else
        paths_join(&file->path, &inner);
    if (file->path.whole)
        kind = show_path(devices, file->filesystem, pid, buf_text(&inner), out);
    if (kind == PATH_LEADS_NOWHERE)
        buf_printf(out, "%s:%s", text_or(device, "?"), buf_text(&inner));
    if (file->deleted)
        buf_add_text(out, " (deleted)");
    return file->deleted ? PATH_LEADS_NOWHERE : kind;
}
