/* Which device a thread waits on, from the arguments of its system call. It can block. */
#pragma once

#include "collect/files/held_files.h"

/* Gives "" if that cannot be told: the call names no file, or only root may look at it. */
void stuck_call_device(const struct file_finder *finder, int32_t pid, int32_t tid,
                       char device[DEVICE_NAME_MAX]);
