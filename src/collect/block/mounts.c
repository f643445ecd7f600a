#include "collect/block/mounts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libmount.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "collect/block/stack.h"
#include "collect/block/zfs_pools.h"
#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

/* Under a sysroot "self" is dmon, in its container; the host's mounts are its first process's. */
static const char *table_path(const struct sysroot *root)
{
    if (!root->own && faccessat(root->fd, "proc/1/mountinfo", R_OK, 0) == 0)
        return "proc/1/mountinfo";
    return "proc/self/mountinfo";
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

bool mounts_find_btrfs(const struct sysroot *root, const char *device,
                       char folder[BTRFS_FOLDER_MAX])
{
    DIR *filesystems = io_open_directory(root->fd, "sys/fs/btrfs");
    char path[PATH_MAX];
    bool found = false;
    for (const struct dirent *each; !found && (each = io_next_entry(filesystems)) != NULL;) {
        text_format(folder, BTRFS_FOLDER_MAX, "sys/fs/btrfs/%s", each->d_name);
        text_format(path, sizeof path, "%s/devices/%s", folder, device);
        found = io_exists(root->fd, path);
    }
    io_close_directory(filesystems);
    if (!found)
        folder[0] = '\0';
    return found;
}

double mounts_btrfs_read_ahead_kib(const struct sysroot *root, const char *folder)
{
    char path[BTRFS_FOLDER_MAX + 32];
    char text[32];
    text_format(path, sizeof path, "%s/bdi/read_ahead_kb", folder);
    return io_read_line(root->fd, path, text, sizeof text) ? number_after(text, "") : UNKNOWN;
}

static void add_btrfs_siblings(const struct sysroot *root, const char *device, struct buf *devices)
{
    char path[BTRFS_FOLDER_MAX + 16];
    if (!mounts_find_btrfs(root, device, path))
        return;
    text_append(path, sizeof path, "/devices");
    DIR *members = io_open_directory(root->fd, path);
    for (const struct dirent *member; (member = io_next_entry(members)) != NULL;)
        if (!text_equal(member->d_name, device))
            buf_printf(devices, " %s", member->d_name);
    io_close_directory(members);
}

/* No option names an external journal, but its thread is called "jbd2/DEVICE". That of an internal
 * one has an inode's number behind, and a name of 15 characters may have been cut. */
static void add_ext4_journal(const struct sysroot *root, const char *device, struct buf *devices)
{
    char path[PATH_MAX];
    char thread[DEVICE_NAME_MAX];
    text_format(path, sizeof path, "sys/fs/ext4/%s/journal_task", device);
    const double pid = io_read_number(root->fd, path);
    if (!(pid > 0))
        return;
    text_format(path, sizeof path, "proc/%.0f/comm", pid);
    io_read_line(root->fd, path, thread, sizeof thread);
    const char *journal = text_after(thread, "jbd2/");
    if (journal != NULL && strlen(thread) != 15 && sysfs_has(root, journal, "stat"))
        text_add_new_words(devices, journal);
}

static const char *option_of(struct mounts *mounts, struct libmnt_fs *fs, const char *name)
{
    char *value = NULL;
    size_t length = 0;
    if (mnt_fs_get_option(fs, name, &value, &length) != 0 || value == NULL)
        return NULL;
    return arena_text(&mounts->texts, value, length);
}

/* btrfs has an anonymous device number, so its source has to be followed. bcachefs joins several
 * sources with colons. */
static void list_devices(struct mounts *mounts, const struct sysroot *root, struct libmnt_fs *fs,
                         struct buf *devices)
{
    static const char *const xfs_options[] = {"logdev", "rtdev"};
    const dev_t number = mnt_fs_get_devno(fs);
    const char *type = text_or(mnt_fs_get_fstype(fs), "");
    const char *sources = mnt_fs_get_srcpath(fs);
    char first[DEVICE_NAME_MAX];
    char other[DEVICE_NAME_MAX];
    char source[PATH_MAX];
    if (text_has_word("nfs nfs4", ' ', type)) {
        buf_printf(devices, "nfs-%u", minor(number));
        return;
    }
    if (sysfs_device_by_number(root, major(number), minor(number), first) ||
        device_of_source(root, sources, first))
        text_add_new_words(devices, first);
    while (text_equal(type, "bcachefs") && text_next_word(&sources, ':', source, sizeof source))
        if (device_of_source(root, source, other))
            text_add_new_words(devices, other);
    if (text_equal(type, "zfs"))
        buf_add_text(devices, zfs_pools_devices(root, sources));
    if (devices->length == 0)
        return;
    if (text_equal(type, "btrfs"))
        add_btrfs_siblings(root, first, devices);
    if (text_has_word("ext3 ext4", ' ', type))
        add_ext4_journal(root, first, devices);
    for (size_t i = 0; text_equal(type, "xfs") && i < COUNT_OF(xfs_options); i++)
        if (device_of_source(root, option_of(mounts, fs, xfs_options[i]), other))
            text_add_new_words(devices, other);
}

struct index_key {
    char text[DEVICE_NAME_MAX + 8];
};

static struct index_key key_of_device(const char *device)
{
    struct index_key key = {0};
    text_format(key.text, sizeof key.text, "device %s", device);
    return key;
}

static struct index_key key_of(const char *kind, uint64_t number)
{
    struct index_key key = {0};
    text_format(key.text, sizeof key.text, "%s %" PRIu64, kind, number);
    return key;
}

static const struct mount *look_up(const struct mounts *mounts, struct index_key key)
{
    const size_t *index = name_map_find(&mounts->index, key.text);
    return index != NULL ? &mounts->all[*index] : NULL;
}

static void index_mount(struct mounts *mounts, size_t index)
{
    const struct mount *mount = &mounts->all[index];
    char device[DEVICE_NAME_MAX];
    *(size_t *)name_map_obtain(&mounts->index, key_of("id", mount->id).text, NULL) = index;
    *(size_t *)name_map_obtain(&mounts->index, key_of("number", mount->number).text, NULL) = index;
    *(size_t *)name_map_obtain(&mounts->by_target, mount->target, NULL) = index;
    for (const char *at = mount->devices; text_next_word(&at, ' ', device, sizeof device);) {
        const struct mount *best = mounts_of_device(mounts, device);
        if (best == NULL || (mount->whole && !best->whole))
            *(size_t *)name_map_obtain(&mounts->index, key_of_device(device).text, NULL) = index;
    }
}

static const char *keep(struct mounts *mounts, const char *text)
{
    return arena_text(&mounts->texts, text, strlen(text));
}

static void add_mount(struct mounts *mounts, const struct sysroot *root, struct libmnt_fs *fs)
{
    struct mount *mount = ARRAY_PUSH(mounts->all, mounts->count, mounts->capacity);
    struct buf devices = {0};
    *mount = (struct mount){
        .id = (uint64_t)mnt_fs_get_id(fs),
        .number = mnt_fs_get_devno(fs),
        .source = keep(mounts, text_or(mnt_fs_get_source(fs), "")),
        .target = keep(mounts, text_or(mnt_fs_get_target(fs), "")),
        .type = keep(mounts, text_or(mnt_fs_get_fstype(fs), "")),
        .root = keep(mounts, text_or(mnt_fs_get_root(fs), "/")),
        .whole = text_equal(text_or(mnt_fs_get_root(fs), "/"), "/"),
        .writable = mnt_fs_get_option(fs, "ro", NULL, NULL) != 0,
        .meant_writable = text_has_word(mnt_fs_get_vfs_options(fs), ',', "rw"),
        .discards = mnt_fs_get_option(fs, "discard", NULL, NULL) == 0,
    };
    const struct mount *parent = look_up(mounts, key_of("id", (uint64_t)mnt_fs_get_parent_id(fs)));
    mount->automounted =
        parent != NULL && (parent->automounted || text_equal(parent->type, "autofs"));
    const struct mount *earlier = mounts_of_number(mounts, mount->number);
    mount->earlier = earlier != NULL ? (size_t)(earlier - mounts->all) + 1 : 0;
    mount->first_whole = earlier != NULL ? earlier->first_whole : 0;
    if (mount->first_whole == 0 && mount->whole)
        mount->first_whole = mounts->count;
    /* A host of containers has thousands of bind mounts. */
    if (earlier != NULL && text_equal(earlier->source, mount->source))
        buf_add_text(&devices, earlier->devices);
    else
        list_devices(mounts, root, fs, &devices);
    mount->devices = keep(mounts, buf_text(&devices));
    if (text_equal(mount->type, "overlay")) {
        mount->upper = option_of(mounts, fs, "upperdir");
        mount->lower = option_of(mounts, fs, "lowerdir");
    }
    if (device_type_by_name(mount->devices) == TYPE_NFS) {
        mount->server = option_of(mounts, fs, "addr");
        mount->port = option_of(mounts, fs, "port");
    }
    index_mount(mounts, mounts->count - 1);
    buf_free(&devices);
}

static void load_table(struct mounts *mounts, const struct sysroot *root, const char *path)
{
    mounts->count = 0;
    mounts->index.record_size = mounts->by_target.record_size = sizeof(size_t);
    name_map_clear(&mounts->index);
    name_map_clear(&mounts->by_target);
    arena_reset(&mounts->texts);
    struct libmnt_table *table = mnt_new_table_from_file(path);
    struct libmnt_iter *each = mnt_new_iter(MNT_ITER_FORWARD);
    struct libmnt_fs *fs = NULL;
    while (table != NULL && each != NULL && mnt_table_next_fs(table, each, &fs) == 0)
        add_mount(mounts, root, fs);
    mnt_free_iter(each);
    mnt_unref_table(table);
}

void mounts_load(struct mounts *mounts, const struct sysroot *root)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", root->path, table_path(root));
    zfs_pools_expire();
    load_table(mounts, root, path);
}

void mounts_load_of_process(struct mounts *mounts, const struct sysroot *root, int32_t pid)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/proc/%d/mountinfo", root->path, pid);
    load_table(mounts, root, path);
}

const struct mount *mounts_of_device(const struct mounts *mounts, const char *device)
{
    return look_up(mounts, key_of_device(device));
}

const struct mount *mounts_of_number(const struct mounts *mounts, dev_t number)
{
    return look_up(mounts, key_of("number", number));
}

/* What follows the directory in the path, from its slash on; NULL if the path is not under it. */
static const char *path_below(const char *path, const char *directory)
{
    const char *rest = text_equal(directory, "/") ? path : text_after(path, directory);
    return rest != NULL && (*rest == '\0' || *rest == '/') ? rest : NULL;
}

/* The first mount that shows most of the filesystem, since a bind mount is a second name. */
static const struct mount *widest_mount(const struct mounts *mounts, dev_t number,
                                        const char *inner)
{
    const struct mount *best = NULL;
    const struct mount *mount = mounts_of_number(mounts, number);
    if (mount != NULL && mount->first_whole > 0 && inner[0] == '/')
        return &mounts->all[mount->first_whole - 1];
    for (; mount != NULL; mount = mount->earlier > 0 ? &mounts->all[mount->earlier - 1] : NULL)
        if (path_below(inner, mount->root) != NULL &&
            (best == NULL || strlen(mount->root) <= strlen(best->root)))
            best = mount;
    return best;
}

bool mounts_show_path(const struct mounts *mounts, dev_t number, const char *inner, struct buf *out)
{
    const struct mount *best = widest_mount(mounts, number, inner);
    if (best == NULL)
        return false;
    const char *rest = text_equal(inner, "/") ? "" : path_below(inner, best->root);
    if (!text_equal(best->target, "/") || text_empty(rest))
        buf_add_text(out, best->target);
    buf_add_text(out, text_or(rest, ""));
    return true;
}

const struct mount *mounts_of_path(const struct mounts *mounts, const char *path)
{
    char place[PATH_MAX];
    text_copy(place, sizeof place, path);
    if (place[0] != '/')
        return NULL;
    const size_t *index = name_map_find(&mounts->by_target, place);
    while (index == NULL && place[1] != '\0') {
        char *slash = strrchr(place, '/');
        slash[slash == place ? 1 : 0] = '\0';
        index = name_map_find(&mounts->by_target, place);
    }
    return index != NULL ? &mounts->all[*index] : NULL;
}

const struct mount *mounts_of_file(const struct mounts *mounts, const struct statx *file)
{
    const bool has_id = (file->stx_mask & STATX_MNT_ID) != 0;
    const struct mount *by_id = has_id ? look_up(mounts, key_of("id", file->stx_mnt_id)) : NULL;
    if (by_id != NULL)
        return by_id;
    return mounts_of_number(mounts, makedev(file->stx_dev_major, file->stx_dev_minor));
}

/* In a container the upper directory's path means nothing, and leads back to the overlay. A
 * relative one is from where its mounter stood, which for Docker is above the mount point. */
const char *mounts_devices_under(const struct mounts *mounts, const struct mount *mount)
{
    char path[2 * PATH_MAX];
    if (mount->upper == NULL)
        return mount->devices;
    for (size_t length = mount->upper[0] == '/' ? 1 : strlen(mount->target); length-- > 0;) {
        if (length > 0 && mount->target[length] != '/')
            continue;
        text_format(path, sizeof path, "%.*s/%s", (int)length, mount->target,
                    mount->upper + (mount->upper[0] == '/'));
        const struct mount *under = io_exists(AT_FDCWD, path) ? mounts_of_path(mounts, path) : NULL;
        if (under != NULL)
            return under->devices;
    }
    return mount->devices;
}

void mounts_devices_of_file(const struct mounts *mounts, const struct sysroot *root,
                            const struct statx *file, char *devices, size_t size)
{
    const bool is_device = S_ISBLK(file->stx_mode);
    const struct mount *mount = is_device ? NULL : mounts_of_file(mounts, file);
    char name[DEVICE_NAME_MAX];
    if (mount != NULL)
        text_copy(devices, size, mounts_devices_under(mounts, mount));
    else if (sysfs_device_by_number(root, is_device ? file->stx_rdev_major : file->stx_dev_major,
                                    is_device ? file->stx_rdev_minor : file->stx_dev_minor, name))
        text_copy(devices, size, name);
    else
        devices[0] = '\0';
}

void mounts_free(struct mounts *mounts)
{
    name_map_clear(&mounts->index);
    name_map_clear(&mounts->by_target);
    free(mounts->all);
    arena_free(&mounts->texts);
    *mounts = (struct mounts){0};
}
