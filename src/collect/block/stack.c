#include "collect/block/stack.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "collect/block/diskstats.h"
#include "util/io.h"
#include "util/text.h"

/* In order, so that a log does not depend on the order of a directory. */
void stack_insert_name(struct buf *names, const char *name)
{
    char other[DEVICE_NAME_MAX];
    size_t at = 0;
    const char *cursor = buf_text(names);
    while (text_next_word(&cursor, ' ', other, sizeof other) && strverscmp(other, name) < 0)
        at = (size_t)(cursor - names->bytes);
    const size_t length = strlen(name);
    const size_t added = names->length > 0 ? length + 1 : length;
    buf_room(names, added);
    memmove(names->bytes + at + added, names->bytes + at, names->length - at);
    memset(names->bytes + at, ' ', added); /* the space follows a first name, and leads any other */
    memcpy(names->bytes + (at > 0 ? at + 1 : 0), name, length);
    names->length += added;
}

static bool is_path_of(const char *name, const char *head)
{
    char its_head[DEVICE_NAME_MAX];
    return device_head_of_path(name, its_head) && text_equal(its_head, head);
}

/* Sampling does this again and again, and opendir would allocate each time. */
static void list_sorted(const struct sysroot *root, const char *path, const char *head,
                        struct buf *names)
{
    struct dirent64 entries[16];
    int fd = openat(root->fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (ssize_t got; fd >= 0 && (got = getdents64(fd, entries, sizeof entries)) > 0;)
        for (ssize_t at = 0; at < got;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + at);
            char name[DEVICE_NAME_MAX];
            sysfs_device_name(entry->d_name, name);
            if (name[0] != '.' && (head == NULL || is_path_of(name, head)))
                stack_insert_name(names, name);
            at += entry->d_reclen;
        }
    io_close(&fd);
}

void stack_list(const struct sysroot *root, const char *device, const char *directory,
                struct buf *names)
{
    list_sorted(root, sysfs_path_of(device, directory).text, NULL, names);
}

/* A partition's directory lies in its disk's. */
static bool disk_by_link(const struct sysroot *root, const char *device, char disk[DEVICE_NAME_MAX])
{
    struct sysfs_path link = sysfs_path_of(device, "");
    char target[PATH_MAX];
    link.text[strlen(link.text) - 1] = '\0';
    io_read_link(root->fd, link.text, target, sizeof target);
    char *slash = strrchr(target, '/');
    if (slash == NULL)
        return false;
    *slash = '\0';
    sysfs_device_name(target, disk);
    return true;
}

static bool is_partition(const struct sysroot *root, const char *device, char disk[DEVICE_NAME_MAX])
{
    bool sure = false;
    const bool named_so = device_disk_of_partition(device, disk, &sure);
    if (sysfs_has(root, device, "partition"))
        return disk_by_link(root, device, disk) || named_so;
    return named_so && sure && !sysfs_has(root, device, ""); /* without sysfs, the name must do */
}

void stack_whole_disk(const struct sysroot *root, const char *device, char disk[DEVICE_NAME_MAX])
{
    if (!is_partition(root, device, disk))
        text_copy(disk, DEVICE_NAME_MAX, device);
}

enum device_type stack_describe_linked(const struct sysroot *root, const char *device,
                                       struct buf *parents)
{
    char disk[DEVICE_NAME_MAX];
    if (is_partition(root, device, disk)) {
        buf_add_text(parents, disk);
        return TYPE_PART;
    }
    const enum device_type type = device_type_by_name(device);
    if (type == TYPE_LOOP || type == TYPE_RAM || text_after(device, "nvme") != NULL)
        return type;
    stack_list(root, device, "slaves", parents);
    if (type != TYPE_DISK || parents->length == 0)
        return type;
    return sysfs_has(root, device, "md") ? TYPE_MD : TYPE_OTHER;
}

enum device_type stack_describe(const struct sysroot *root, const char *device, struct buf *parents)
{
    const enum device_type type = stack_describe_linked(root, device, parents);
    /* A multipath head has no links to its paths. */
    if (type == TYPE_DISK && text_after(device, "nvme") != NULL)
        list_sorted(root, "sys/class/block", device, parents);
    return type;
}

/* Older kernels count a stacked device's requests although its iostats says 0, which is the default
 * there. zram does so on every kernel. */
bool stack_counters_are_off(const struct sysroot *root, const char *disk)
{
    const enum device_type type = device_type_by_name(disk);
    struct counters counters;
    if (type == TYPE_RAM || sysfs_number(root, disk, "queue/iostats") != 0)
        return false;
    if (type != TYPE_DM && type != TYPE_MD && type != TYPE_OTHER)
        return true;
    return !diskstats_read_one(root, disk, &counters) || counters_all_zero(&counters);
}

void stack_add_with_parents(const struct sysroot *root, const char *devices, struct name_map *names)
{
    for (char device[DEVICE_NAME_MAX]; text_next_word(&devices, ' ', device, sizeof device);) {
        if (name_map_find(names, device) != NULL)
            continue;
        struct buf parents = {0};
        name_map_obtain(names, device, NULL);
        stack_describe(root, device, &parents);
        stack_add_with_parents(root, buf_text(&parents), names);
        buf_free(&parents);
    }
}

bool stack_find_by_name(const struct sysroot *root, const char *name, char device[DEVICE_NAME_MAX])
{
    text_copy(device, DEVICE_NAME_MAX, name);
    if (name[0] != '.' && sysfs_has(root, name, "stat"))
        return true;
    bool found = false;
    DIR *listing = io_open_directory(root->fd, "sys/class/block");
    for (const struct dirent *entry; !found && (entry = io_next_entry(listing)) != NULL;) {
        char mapper[256];
        sysfs_device_name(entry->d_name, device);
        found = device_type_by_name(device) == TYPE_DM &&
                sysfs_text(root, device, "dm/name", mapper, sizeof mapper) &&
                text_equal(mapper, name);
    }
    io_close_directory(listing);
    return found;
}
