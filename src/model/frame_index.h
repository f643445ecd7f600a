/* What lets a frame find a row by name in constant time. Only frame.c needs this header. */
#pragma once

#include "model/frame.h"

void frame_index_free(struct frame *frame);
