#include "collect/sysroot.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "util/io.h"
#include "util/text.h"

bool sysroot_open(struct sysroot *root, const char *path, struct error *error)
{
    *root = (struct sysroot){.own = path == NULL, .path = text_or(path, "")};
    root->fd = open(path != NULL ? path : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root->fd >= 0 || fail_errno(error, errno, "cannot open the sysroot %s", root->path);
}

void sysroot_close(struct sysroot *root)
{
    io_close(&root->fd);
}

struct sysfs_path sysfs_path_of(const char *device, const char *file)
{
    char name[DEVICE_NAME_MAX];
    struct sysfs_path path = {""};
    text_copy(name, sizeof name, device);
    for (char *slash = name; (slash = strchr(slash, '/')) != NULL;)
        *slash = '!';
    text_format(path.text, sizeof path.text, "sys/class/block/%s/%s", name, file);
    return path;
}

void sysfs_device_name(const char *path, char name[DEVICE_NAME_MAX])
{
    const char *slash = strrchr(path, '/');
    text_copy(name, DEVICE_NAME_MAX, slash != NULL ? slash + 1 : path);
    for (char *bang = name; (bang = strchr(bang, '!')) != NULL;)
        *bang = '/';
}

double sysfs_number(const struct sysroot *root, const char *device, const char *file)
{
    return io_read_number(root->fd, sysfs_path_of(device, file).text);
}

bool sysfs_text(const struct sysroot *root, const char *device, const char *file, char *out,
                size_t size)
{
    return io_read_line(root->fd, sysfs_path_of(device, file).text, out, size) && out[0] != '\0';
}

bool sysfs_has(const struct sysroot *root, const char *device, const char *file)
{
    return io_exists(root->fd, sysfs_path_of(device, file).text);
}

bool sysfs_device_by_number(const struct sysroot *root, uint32_t major, uint32_t minor,
                            char name[DEVICE_NAME_MAX])
{
    char link[64];
    char target[PATH_MAX];
    text_format(link, sizeof link, "sys/dev/block/%u:%u", major, minor);
    if (major == 0 || !io_read_link(root->fd, link, target, sizeof target))
        return false;
    sysfs_device_name(target, name);
    return true;
}
