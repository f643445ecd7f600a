/* The hit ratio that a series of reads would have at every size of an LRU cache.
 *
 * A page is a hit at every size from the number of distinct pages read since its last read. Only
 * the pages whose value is under a threshold are followed, and their distances scaled up (SHARDS,
 * FAST 2015). The threshold falls as needed, so the memory is fixed: about a megabyte. */
#pragma once

#include "model/tables/curve.h"

struct reuse;

/* A page that is further back than `horizon_bytes` is forgotten. */
struct reuse *reuse_new(uint64_t page_bytes, uint64_t horizon_bytes);
void reuse_free(struct reuse *reuse);
/* Reads with no page under it need not be given; see model/page_values.h. */
uint64_t reuse_threshold(const struct reuse *reuse);
void reuse_sample_less(struct reuse *reuse, double factor);
/* `sequential`: it begins a file, or goes on from its reader's last read. */
void reuse_take(struct reuse *reuse, uint64_t first_value, uint64_t pages, bool sequential);
/* After a batch of reads: the pages of all of them, given or not. Unknown if some were lost. */
void reuse_end_batch(struct reuse *reuse, double all_pages);
/* Lets the reads so far count less. Returns the share of their weight that they keep. */
double reuse_age(struct reuse *reuse, double seconds);
/* Fills in the row but for `missed_pct`; its `cache_bytes` is set. The points go into `texts`. */
void reuse_estimate(const struct reuse *reuse, struct curve_row *curve, struct arena *texts);
