/* An inquiry's causes, by what they cost, and as a few sentences. */
#pragma once

#include "why/inquiry.h"

/* Fills the inquiry's causes. It may be called again, after more frames. */
void verdict_reach(struct inquiry *inquiry);
/* Adds a line for each paragraph. */
void verdict_add_lines(const struct inquiry *inquiry, struct buf *out);
/* What would make the program faster, and what would not. It may add nothing. */
void verdict_add_prediction(const struct inquiry *inquiry, const char *program, struct buf *out);
