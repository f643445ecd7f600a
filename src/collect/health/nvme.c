/* NVMe: the controllers' state, and the drive's own log of its health. That is one command, for
 * which libnvme would be one more library to carry. */
#include <fcntl.h>
#include <limits.h>
#include <linux/nvme_ioctl.h>
#include <sys/ioctl.h>

#include "collect/health/drive.h"
#include "util/io.h"
#include "util/text.h"

/* A multipath head has no controller of its own, only its paths'. */
static const char *paths_of(const struct subject_row *subject)
{
    return text_or(subject->parents, subject->device);
}

static bool ask_state(const struct sysroot *root, const struct subject_row *subject,
                      const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    char path[DEVICE_NAME_MAX];
    char state[32];
    char trouble[32] = "";
    uint32_t paths = 0;
    uint32_t live = 0;
    for (const char *at = paths_of(subject); text_next_word(&at, ' ', path, sizeof path);) {
        paths += sysfs_text(root, path, "device/state", state, sizeof state);
        if (text_equal(state, "live"))
            live++;
        else if (state[0] != '\0')
            text_copy(trouble, sizeof trouble, state);
    }
    condition_add_health(answer, HEALTH_CHECKED);
    if (live == 0)
        condition_say(answer, HEALTH_OFFLINE, "its controller is %s", trouble);
    else if (live < paths)
        condition_say(answer, HEALTH_DEGRADED, "only %u of its %u paths %s up", live, paths,
                      live == 1 ? "is" : "are");
    return paths > 0;
}

static bool is_drive_or_path(const struct subject_row *subject)
{
    return drive_is_nvme(subject) || subject->type == TYPE_PATH;
}

const struct condition_source source_nvme_state = {"state", NEED_HEALTH,
                                                   .applies = is_drive_or_path, .ask = ask_state};

/* The start of the log page "SMART / Health Information". */
struct health_log {
    uint8_t warnings, kelvin[2], spare_pct, least_spare_pct, used_pct, rest[506];
};

static bool read_log(const struct sysroot *root, const char *device, struct health_log *log)
{
    enum { GET_LOG_PAGE = 2, HEALTH_PAGE = 2, KEEPS_EVENT = 1 << 15 };
    char link[PATH_MAX];
    char controller[DEVICE_NAME_MAX];
    io_read_link(root->fd, sysfs_path_of(device, "device").text, link, sizeof link);
    sysfs_device_name(link, controller);
    text_format(link, sizeof link, "dev/%s", controller);
    /* The controller's node, since an open namespace cannot have its partitions changed. */
    int fd = openat(root->fd, link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct nvme_admin_cmd command = {.opcode = GET_LOG_PAGE,
                                     .nsid = UINT32_MAX,
                                     .addr = (uintptr_t)log,
                                     .data_len = sizeof *log,
                                     .cdw10 =
                                         HEALTH_PAGE | KEEPS_EVENT | (sizeof *log / 4 - 1) << 16};
    int status = fd >= 0 ? ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command) : -1;
    /* Without that bit the read would clear a pending event, but a drive before NVMe 1.3 may refuse
     * it. */
    command.cdw10 &= ~(uint32_t)KEEPS_EVENT;
    if (status > 0)
        status = ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command);
    io_close(&fd);
    return status == 0;
}

static void take_log(const struct health_log *log, struct condition_row *answer)
{
    static const struct {
        uint32_t health;
        const char *text;
    } warnings[] = {{HEALTH_WARNING, "its spare blocks are running out"},
                    {HEALTH_WARNING, "its temperature is out of range"},
                    {HEALTH_WARNING, "it is no longer reliable"},
                    {HEALTH_READ_ONLY, "it takes no more writes"},
                    {HEALTH_WARNING, "its cache's backup power has failed"},
                    {HEALTH_WARNING, "its persistent memory has become read-only"}};
    const int kelvin = log->kelvin[0] | log->kelvin[1] << 8;
    answer->temperature_c = kelvin > 0 ? kelvin - 273 : UNKNOWN;
    answer->wear_pct = log->used_pct;
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if ((log->warnings & 1U << i) != 0)
            condition_say(answer, warnings[i].health, "the drive says that %s", warnings[i].text);
    if (log->used_pct >= 100)
        condition_say(answer, HEALTH_WARNING, "it has used up its rated endurance");
}

/* Anyone may read the sensor. */
static void take_sensor(const struct sysroot *root, const char *device,
                        struct condition_row *answer)
{
    answer->temperature_c = rounded(drive_sensor(root, device, "temp1_input") / 1000);
    if (drive_sensor(root, device, "temp1_alarm") == 1)
        condition_say(answer, HEALTH_WARNING,
                      "the drive says that its temperature is out of range");
    text_copy(answer->unseen, sizeof answer->unseen,
              "Run as root to see an NVMe drive's warnings and wear.");
}

static bool ask_log(const struct sysroot *root, const struct subject_row *subject,
                    const struct condition_row *before, struct condition_row *answer)
{
    char path[DEVICE_NAME_MAX];
    char state[32] = "";
    struct health_log log = {0};
    for (const char *at = paths_of(subject);
         !text_equal(state, "live") && text_next_word(&at, ' ', path, sizeof path);)
        sysfs_text(root, path, "device/state", state, sizeof state);
    if (!text_equal(state, "live"))
        return false;
    if (drive_sleeps(root, path)) {
        *answer = *before; /* a warning still holds */
        answer->temperature_c = UNKNOWN;
    } else if (read_log(root, path, &log)) {
        take_log(&log, answer);
    } else {
        take_sensor(root, path, answer);
    }
    return true;
}

const struct condition_source source_nvme_log = {"drive",
                                                 NEED_HEALTH | NEED_DRIVES,
                                                 DRIVE_PAUSE_NS,
                                                 .reaches_device = true,
                                                 .applies = drive_is_nvme,
                                                 .ask = ask_log};
