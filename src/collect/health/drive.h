/* What the sources about a physical drive share. */
#pragma once

#include "collect/health/source.h"

/* Each such question is a command to the drive. */
#define DRIVE_PAUSE_NS (60 * NS_PER_S)

bool drive_is_nvme(const struct subject_row *subject);
bool drive_is_scsi(const struct subject_row *subject);
/* The kernel has powered it down, and a question would wake it. */
bool drive_sleeps(const struct sysroot *root, const char *device);
/* A file of its sensor, such as "temp1_input". Reading it asks the drive. */
double drive_sensor(const struct sysroot *root, const char *device, const char *file);
