/* What a live `why` knows besides its samples goes into them as notes, which are events of the kind
 * "why". So its recording gives the same answer. A note is a word, and then:
 *
 *   device NAME, mounted NAME, pid N, program NAME, cgroup NAME   what was asked about
 *   model DEVICE SUMS               what the service's recording had taught; see model_add_text
 *   headroom DEVICE FOUND EVIDENCE  what the probe found
 *   aside                           this sample is of the probe, or of the end, and is not judged
 *   unseen TEXT                     what could not be looked at */
#pragma once

#include "why/device_model.h"

/* What follows the word in the next such note from *index on; NULL if there is no more. */
const char *notes_next(const struct frame *frame, const char *word, size_t *index);

/* "KEY=SECONDS,REQUESTS,KIB,TIME_S" for each sum that is not empty, with spaces between. */
void model_add_text(struct buf *out, const struct device_model *model);
/* Keys that it does not know are passed over. */
void model_from_text(struct device_model *model, const char *text);
