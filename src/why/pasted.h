/* Another program's figures may lack an interval, or have one time for reads and writes together.
 * They are judged as a copy in which those gaps are bridged; nothing of it is shown as measured. */
#pragma once

#include "model/tables/disks.h"

struct disk_row pasted_row_to_judge(const struct disk_row *row);
/* Any other frame comes back as it is. */
const struct frame *pasted_frame_to_judge(const struct frame *frame, struct frame *copy);
/* A length of time; or where the samples are only numbered, how many they are. */
struct phrase say_length(struct timestamp end, double seconds);
