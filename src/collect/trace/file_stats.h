/* Makes the table of traced files, and adds up their use of the cache for each device. */
#pragma once

#include "collect/files/own_files.h"
#include "collect/trace/sample.h"

/* A zeroed one is ready. */
struct file_stats {
    struct own_files own;
    /* Of the sample in hand: */
    uint64_t asked_bytes, fetched_bytes, own_asked_bytes, own_fetched_bytes;
    struct trace_sample *sample;
    struct name_map sums, users, filesystems;
    struct buf path, key;
};

/* Empties the maps of uses. False if one could not be read. */
bool file_stats_take(struct file_stats *files, struct trace_sample *sample);
/* What found no room in them. */
void file_stats_take_spill(struct file_stats *files, const struct spill_key *key,
                           const struct amounts *amounts);
/* Ends the sample, and gives its frame the rows. */
void file_stats_fill(struct file_stats *files);
void file_stats_free(struct file_stats *files);
