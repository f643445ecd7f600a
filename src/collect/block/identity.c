#include "collect/block/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <libudev.h>

#include "util/io.h"
#include "util/text.h"
#include "util/worker.h"

#define SERIAL_PATIENCE_NS (50 * NS_PER_MS)

void hotplug_open(struct hotplug *hotplug, const struct sysroot *root)
{
    *hotplug = (struct hotplug){.udev = root->own ? udev_new() : NULL};
    if (hotplug->udev == NULL)
        return;
    /* udevd's events come when its properties are ready. Without it, that source stays silent. */
    const bool has_udevd = io_exists(AT_FDCWD, "/run/udev/control");
    hotplug->monitor = udev_monitor_new_from_netlink(hotplug->udev, has_udevd ? "udev" : "kernel");
    if (hotplug->monitor != NULL &&
        (udev_monitor_filter_add_match_subsystem_devtype(hotplug->monitor, "block", NULL) < 0 ||
         udev_monitor_enable_receiving(hotplug->monitor) < 0))
        hotplug->monitor = udev_monitor_unref(hotplug->monitor);
}

int hotplug_fd(const struct hotplug *hotplug)
{
    return hotplug->monitor != NULL ? udev_monitor_get_fd(hotplug->monitor) : -1;
}

bool hotplug_next(struct hotplug *hotplug, struct hotplug_event *event)
{
    *event = (struct hotplug_event){.removed = false};
    if (hotplug->monitor == NULL)
        return false;
    errno = 0;
    struct udev_device *device = udev_monitor_receive_device(hotplug->monitor);
    if (device == NULL)
        return errno == ENOBUFS;
    sysfs_device_name(text_or(udev_device_get_syspath(device), ""), event->device);
    event->removed = text_equal(text_or(udev_device_get_action(device), ""), "remove");
    udev_device_unref(device);
    return true;
}

void hotplug_close(struct hotplug *hotplug)
{
    udev_monitor_unref(hotplug->monitor);
    udev_unref(hotplug->udev);
    *hotplug = (struct hotplug){0};
}

static void first_property(struct udev_device *device, const char *names, char *out, size_t size)
{
    char name[64];
    while (out[0] == '\0' && text_next_word(&names, ' ', name, sizeof name))
        text_copy(out, size, text_or(udev_device_get_property_value(device, name), ""));
}

static void first_attribute(const struct sysroot *root, const char *device, const char *files,
                            char *out, size_t size)
{
    char file[64];
    while (out[0] == '\0' && text_next_word(&files, ' ', file, sizeof file))
        sysfs_text(root, device, file, out, size);
}

struct serial_question {
    char path[sizeof(struct sysfs_path) + 1];
    char serial[64];
};

static void ask_serial(void *data)
{
    struct serial_question *question = data;
    io_read_line(AT_FDCWD, question->path, question->serial, sizeof question->serial);
}

/* Reading a virtio disk's serial sends it a request, which a hung disk never answers. */
static void read_serial(const struct sysroot *root, const char *device, struct identity *identity)
{
    struct serial_question question = {"", ""};
    if (!root->own || !sysfs_has(root, device, "serial"))
        return;
    text_format(question.path, sizeof question.path, "/%s", sysfs_path_of(device, "serial").text);
    if (worker_call(ask_serial, &question, sizeof question, SERIAL_PATIENCE_NS))
        text_copy(identity->id, sizeof identity->id, question.serial);
}

void identity_read(const struct hotplug *hotplug, const struct sysroot *root, const char *device,
                   struct identity *identity)
{
    *identity = (struct identity){"", ""};
    const bool is_partition = sysfs_has(root, device, "partition");
    first_attribute(root, device, "device/model", identity->model, sizeof identity->model);
    struct udev_device *entry = NULL;
    if (hotplug->udev != NULL)
        entry = udev_device_new_from_subsystem_sysname(hotplug->udev, "block", device);
    if (entry != NULL) {
        /* A partition inherits its disk's WWN and model, which do not name it. */
        const char *disk_ids = "DM_UUID MD_UUID ID_WWN_WITH_EXTENSION ID_WWN ID_SERIAL ID_FS_UUID";
        first_property(entry, is_partition ? "ID_PART_ENTRY_UUID ID_FS_UUID" : disk_ids,
                       identity->id, sizeof identity->id);
        first_property(entry, is_partition ? "PARTNAME ID_FS_LABEL" : "ID_MODEL", identity->model,
                       sizeof identity->model);
        udev_device_unref(entry);
    }
    first_attribute(root, device, "dm/uuid md/uuid wwid device/wwid device/serial", identity->id,
                    sizeof identity->id);
    if (identity->id[0] == '\0')
        read_serial(root, device, identity);
}
