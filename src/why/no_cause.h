/* The answers that no device's episode gives. */
#pragma once

#include "why/inquiry.h"

/* A program that waits long for something that is no device's; false if none does. */
bool no_cause_write_unplaced(struct inquiry *inquiry);
/* When there is no cause: `healthy` or `not_storage`, or `busy` if that cannot be told. */
void no_cause_write(struct inquiry *inquiry);
