#include "collect/health/drive.h"

#include <limits.h>

#include "util/io.h"
#include "util/text.h"

bool drive_is_nvme(const struct subject_row *subject)
{
    return subject->type == TYPE_DISK && text_after(subject->device, "nvme") != NULL;
}

bool drive_is_scsi(const struct subject_row *subject)
{
    return subject->type == TYPE_DISK && text_after(subject->device, "sd") != NULL;
}

/* A SCSI disk is powered down itself, and an NVMe controller with the PCI device above it. */
bool drive_sleeps(const struct sysroot *root, const char *device)
{
    static const char *const files[] = {"device/power/runtime_status",
                                        "device/device/power/runtime_status"};
    char status[32];
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (sysfs_text(root, device, files[i], status, sizeof status) &&
            text_after(status, "suspend") != NULL)
            return true;
    return false;
}

double drive_sensor(const struct sysroot *root, const char *device, const char *file)
{
    static const char *const places[] = {"device/hwmon", "device/device/hwmon", "device"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char path[NAME_MAX + 32];
        DIR *listing = io_open_directory(root->fd, sysfs_path_of(device, places[i]).text);
        const struct dirent *entry = io_next_entry(listing);
        while (entry != NULL && text_empty(text_after(entry->d_name, "hwmon")))
            entry = io_next_entry(listing);
        const bool found = entry != NULL;
        text_format(path, sizeof path, "%s/%s", found ? entry->d_name : "", file);
        const double figure = found ? io_read_number(dirfd(listing), path) : UNKNOWN;
        io_close_directory(listing);
        if (found)
            return figure;
    }
    return UNKNOWN;
}
