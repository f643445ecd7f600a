/* Makes one row of several, as their schema's columns say. */
#pragma once

#include "model/frame.h"
#include "util/name_map.h"

/* Only the figures: sums, the largest, and weighted means. */
void row_add_figures(const struct schema *schema, void *sum, const void *row);
/* Those too. Of ids, texts and flags, `sum` keeps only what both agree on. */
void row_join(const struct schema *schema, void *sum, const void *row);
/* Adds the row to the frame's table, or joins it with the one that came under the same key.
 * `places` starts zeroed. Returns the table's row, which moves with the next one. */
void *row_fold(struct frame *frame, const struct schema *schema, struct name_map *places,
               const char *key, const void *row);
/* Gives the row copies of its texts, in `texts`, where none of them may lie now. */
void row_keep_texts(const struct schema *schema, void *row, struct buf *texts);
void row_copy_texts(const struct schema *schema, void *row, struct arena *texts);
