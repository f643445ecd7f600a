/* The table `disks`: a row for each device, and then the row `total`. */
#pragma once

#include "model/frame.h"
#include "model/snapshot.h"

enum state { STATE_OK, STATE_NEW, STATE_RESET, STATE_STALLED, STATE_SUSPECT, STATE_SINCE_BOOT };

extern const char *const state_words[];

struct op_figures {
    double per_s, kib_s, ms, size_kib, merges_s;
};

struct disk_row {
    ROW_STAMP;
    enum device_type type;
    enum state state;
    const char *device, *label, *id, *parents, *host, *mount, *filesystem, *filesystem_id;
    const char *health, *health_detail, *error_name, *stale, *unseen, *deleted_files;
    /* How the log spells the tables of shares and events. Only its writer and reader use these. */
    const char *top, *note;
    const char *const *foreign;      /* cells of a log's columns that this release does not know */
    size_t first_share, share_count; /* its rows in the table of shares; not kept in the history */
    /* Figures, from here to the end. */
    double queue, avg_queue, busy_pct, ops_s, kib_s, op_ms;
    struct op_figures op[OP_KINDS];
    double read_ahead_kib, swap_kib;
    double p50_ms, p99_ms, max_ms, read_p99_ms, write_p99_ms, flush_p99_ms, oldest_ms;
    double throttled_ms, asked_kib_s, fetched_kib_s, hit_pct, faulted_kib_s, faults_s;
    double sequential_pct, metadata_pct;
    double space_used_pct, space_free_kib, inodes_used_pct, pool_metadata_pct;
    double errors, suspected_errors, refusals_s, rebuild_pct, temperature_c, wear_pct;
    double block_cache_hit_pct, block_cache_hits, block_cache_misses, block_cache_dirty_kib;
    double other_calls_s, other_call_ms, retransmits_s;
    struct host_figures machine;
};

#define ROW_FIGURES_AT offsetof(struct disk_row, queue)
#define ROW_FIGURES ((sizeof(struct disk_row) - ROW_FIGURES_AT) / sizeof(double))

static inline size_t disk_count(const struct frame *frame)
{
    return frame->tables[0].count;
}

static inline struct disk_row *disk_at(const struct frame *frame, size_t index)
{
    return (struct disk_row *)frame->tables[0].rows + index;
}

struct disk_row *frame_add(struct frame *frame, const char *device, enum device_type type);
/* NULL if there is none; an edited log may lack it. */
struct disk_row *frame_total(const struct frame *frame);
bool frame_is_traced(const struct frame *frame);
/* Processes and files too; an older kernel gives only latency. */
bool frame_traces_users(const struct frame *frame);
/* Rounds as the log does, so that a frame is the same live and in a replay. */
void row_round(struct disk_row *row);
bool row_is_active(const struct disk_row *row);
/* Its health is known, and is not ok. */
bool row_is_unwell(const struct disk_row *row);
/* Requests ended at the bottom of a stack, and nothing told whether they had failed. */
bool row_hides_failures(const struct disk_row *row);
/* Its queue/iostats is 0, so the kernel counts nothing. */
bool row_is_uncounted(const struct disk_row *row);
/* The dirty bytes at which the kernel begins to hold writers: midway between its thresholds. */
double row_throttle_kib(const struct disk_row *total);

/* disk_index.c */

/* NULL if there is no such row. A row that has been searched for must keep its name and its
 * position, or the frame be reindexed. */
struct disk_row *frame_find(const struct frame *frame, const char *device);
struct disk_list {
    const struct disk_row **rows;
    size_t count;
};

/* Those of a row's parents that the frame has. They are looked up once a frame. */
struct disk_list frame_parents(const struct frame *frame, const struct disk_row *row);
/* Adds the names of those that another is built from. What reaches them is that other's I/O once
 * more. */
struct name_map;
void frame_gather_members(const struct frame *frame, struct name_map *members);
/* Visits the row and each that it stands on, directly or not, once. A visitor that returns false
 * hears no more of what is under that row. It must not start another walk. */
typedef bool row_visitor(void *context, const struct disk_row *row);
void frame_walk_down(const struct frame *frame, const struct disk_row *row, row_visitor *visit,
                     void *context);
/* True if one of `uppers`, separated by spaces, is the device or stands on it, directly or not. */
bool frame_is_over(const struct frame *frame, const char *uppers, const char *device);
