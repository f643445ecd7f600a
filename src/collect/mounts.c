#include "collect/mounts.h"

#include <fcntl.h>
#include <libmount.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collect/stack.h"
#include "util/io.h"
#include "util/text.h"

/* Under a sysroot "self" is dmon, in its container; the host's mounts are its first process's. */
static const char *table_path(const struct sysroot *root)
{
    return !root->own && faccessat(root->fd, "proc/1/mountinfo", R_OK, 0) == 0
               ? "proc/1/mountinfo"
               : "proc/self/mountinfo";
}

int mounts_open_watch(const struct sysroot *root)
{
    return openat(root->fd, table_path(root), O_RDONLY | O_CLOEXEC);
}

static bool device_of_source(const struct sysroot *root, const char *source,
                             char device[DEVICE_NAME_MAX])
{
    const char *name = source != NULL ? text_after(source, "/dev/") : NULL;
    struct stat node;
    if (name == NULL)
        return false;
    if (root->own && stat(source, &node) == 0 && S_ISBLK(node.st_mode))
        return sysfs_device_by_number(root, major(node.st_rdev), minor(node.st_rdev), device);
    return stack_find_by_name(root, text_or(text_after(name, "mapper/"), name), device);
}

static void add_btrfs_siblings(const struct sysroot *root, const char *device, struct buf *devices)
{
    DIR *filesystems = io_open_directory(root->fd, "sys/fs/btrfs");
    for (const struct dirent *each; (each = io_next_entry(filesystems)) != NULL;) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "sys/fs/btrfs/%s/devices/%s", each->d_name, device);
        if (!io_exists(root->fd, path))
            continue;
        text_format(path, sizeof path, "sys/fs/btrfs/%s/devices", each->d_name);
        DIR *members = io_open_directory(root->fd, path);
        for (const struct dirent *member; (member = io_next_entry(members)) != NULL;)
            if (!text_equal(member->d_name, device))
                buf_printf(devices, " %s", member->d_name);
        io_close_directory(members);
    }
    io_close_directory(filesystems);
}

static const char *keep(struct mounts *mounts, const char *text)
{
    return arena_text(&mounts->texts, text, strlen(text));
}

static void add_mount(struct mounts *mounts, const struct sysroot *root, struct libmnt_fs *fs)
{
    struct mount *mount = ARRAY_PUSH(mounts->all, mounts->count, mounts->capacity);
    char device[DEVICE_NAME_MAX];
    char *upper = NULL;
    size_t upper_length = 0;
    struct buf devices = {0};
    *mount = (struct mount){
        .id = (uint64_t)mnt_fs_get_id(fs),
        .number = mnt_fs_get_devno(fs),
        .target = keep(mounts, text_or(mnt_fs_get_target(fs), "")),
        .type = keep(mounts, text_or(mnt_fs_get_fstype(fs), "")),
        .whole = text_equal(text_or(mnt_fs_get_root(fs), "/"), "/"),
        .writable = mnt_fs_get_option(fs, "ro", NULL, NULL) != 0,
    };
    /* btrfs has an anonymous device number, so its source has to be followed. */
    if (sysfs_device_by_number(root, major(mount->number), minor(mount->number), device) ||
        device_of_source(root, mnt_fs_get_srcpath(fs), device)) {
        buf_add_text(&devices, device);
        if (text_equal(mount->type, "btrfs"))
            add_btrfs_siblings(root, device, &devices);
    }
    mount->devices = keep(mounts, buf_text(&devices));
    if (mnt_fs_get_option(fs, "upperdir", &upper, &upper_length) == 0 && upper != NULL)
        mount->upper = arena_text(&mounts->texts, upper, upper_length);
    buf_free(&devices);
}

void mounts_load(struct mounts *mounts, const struct sysroot *root)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", root->path, table_path(root));
    mounts->count = 0;
    arena_reset(&mounts->texts);
    struct libmnt_table *table = mnt_new_table_from_file(path);
    struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
    struct libmnt_fs *fs = NULL;
    while (table != NULL && each != NULL && mnt_table_next_fs(table, each, &fs) == 0)
        add_mount(mounts, root, fs);
    mnt_free_iter(each);
    mnt_unref_table(table);
}

const struct mount *mounts_of_device(const struct mounts *mounts, const char *device)
{
    const struct mount *best = NULL;
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->all[i];
        if (mount->devices[0] != '\0' && text_has_word(mount->devices, ' ', device) &&
            (best == NULL || (mount->whole && !best->whole)))
            best = mount;
    }
    return best;
}

const struct mount *mounts_of_path(const struct mounts *mounts, const char *path)
{
    const struct mount *best = NULL;
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->all[i];
        const char *rest = text_after(path, mount->target);
        const bool holds =
            rest != NULL && (*rest == '\0' || *rest == '/' || text_equal(mount->target, "/"));
        if (holds && (best == NULL || strlen(mount->target) >= strlen(best->target)))
            best = mount;
    }
    return best;
}

const struct mount *mounts_of_file(const struct mounts *mounts, const struct statx *file)
{
    const dev_t number = makedev(file->stx_dev_major, file->stx_dev_minor);
    const struct mount *by_number = NULL;
    for (size_t i = 0; i < mounts->count; i++) {
        if ((file->stx_mask & STATX_MNT_ID) != 0 && mounts->all[i].id == file->stx_mnt_id)
            return &mounts->all[i];
        if (mounts->all[i].number == number)
            by_number = &mounts->all[i];
    }
    return by_number;
}

void mounts_devices_of_file(const struct mounts *mounts, const struct sysroot *root,
                            const struct statx *file, char *devices, size_t size)
{
    const bool is_device = S_ISBLK(file->stx_mode);
    const struct mount *mount = is_device ? NULL : mounts_of_file(mounts, file);
    char name[DEVICE_NAME_MAX];
    if (mount != NULL && mount->upper != NULL) {
        /* In a container the upper directory's path means nothing, and leads back to the overlay.
         */
        mount = io_exists(AT_FDCWD, mount->upper) ? mounts_of_path(mounts, mount->upper) : mount;
    }
    if (mount != NULL)
        text_copy(devices, size, mount->devices);
    else if (sysfs_device_by_number(root, is_device ? file->stx_rdev_major : file->stx_dev_major,
                                    is_device ? file->stx_rdev_minor : file->stx_dev_minor, name))
        text_copy(devices, size, name);
    else
        devices[0] = '\0';
}

void mounts_free(struct mounts *mounts)
{
    free(mounts->all);
    arena_free(&mounts->texts);
    *mounts = (struct mounts){0};
}
