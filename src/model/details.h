/* What the screen shows about one device on request, as lines of a name and a text. */
#pragma once

#include "model/device.h"

enum { DETAIL_LINES = 12 };

struct device_details {
    char device[DEVICE_NAME_MAX];
    size_t count;
    struct {
        char name[16], text[240];
    } lines[DETAIL_LINES];
};
