/* What those keys do that work in every view. */
#pragma once

#include "ui/screens/desk.h"

void common_keys_take(struct desk *desk, struct input_event input);
