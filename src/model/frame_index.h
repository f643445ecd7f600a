/* What lets a frame find a row by name in constant time. Only frame.c needs this header. */
#pragma once

#include "model/frame.h"

/* Makes the frame's index if it has none, and forgets all rows. */
void frame_index_reset(struct frame *frame);
void frame_index_free(struct frame *frame);
