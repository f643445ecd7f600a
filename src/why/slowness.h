/* Sets one sample beside a device's model, to tell how much of its requests' time is the device's
 * own doing. */
#pragma once

#include "why/device_model.h"

void slowness_read(const struct device_model *model, const struct parties *parties,
                   struct model_reading *reading);
