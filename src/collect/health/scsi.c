/* SCSI and SATA disks: their state, their errors and their temperature. */
#include <stdlib.h>

#include "collect/health/drive.h"
#include "util/text.h"

static double hex_number(const struct sysroot *root, const char *device, const char *file)
{
    char text[32];
    char *end = text;
    sysfs_text(root, device, file, text, sizeof text);
    const uint64_t value = strtoull(text, &end, 16);
    return end != text && *end == '\0' ? (double)value : UNKNOWN;
}

static bool ask_state(const struct sysroot *root, const struct subject_row *subject,
                      const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    char state[32];
    if (!sysfs_text(root, subject->device, "device/state", state, sizeof state))
        return false;
    condition_add_health(answer, HEALTH_CHECKED);
    if (text_has_word("offline transport-offline cancel deleted", ' ', state))
        condition_say(answer, HEALTH_OFFLINE, "the kernel has taken it offline");
    else if (text_equal(state, "blocked"))
        condition_say(answer, HEALTH_SUSPENDED,
                      "the kernel holds its requests until its link is back");
    /* Each try counts, and so does each ATA command of smartd or udisks, which asks for a status.
     */
    answer->suspect_count = add_known(hex_number(root, subject->device, "device/ioerr_cnt"),
                                      hex_number(root, subject->device, "device/iotmo_cnt"));
    answer->sees_all_failures = known(answer->suspect_count);
    return true;
}

const struct condition_source source_scsi = {"scsi", NEED_FAULTS | NEED_HEALTH,
                                             .applies = drive_is_scsi, .ask = ask_state};

static bool ask_temperature(const struct sysroot *root, const struct subject_row *subject,
                            const struct condition_row *before, struct condition_row *answer)
{
    (void)before;
    if (!drive_sleeps(root, subject->device))
        answer->temperature_c = rounded(drive_sensor(root, subject->device, "temp1_input") / 1000);
    return known(answer->temperature_c);
}

/* A disk stops by its own timer, which the kernel does not know of and a question may restart. */
static bool may_be_stopping(const struct subject_row *subject)
{
    return !subject->active;
}

const struct condition_source source_temperature = {"temperature",
                                                    NEED_DRIVES,
                                                    DRIVE_PAUSE_NS,
                                                    .reaches_device = true,
                                                    .applies = drive_is_scsi,
                                                    .rests = may_be_stopping,
                                                    .ask = ask_temperature};
