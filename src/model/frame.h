/* One interval's rates and events: a row per device, then the row `total`. The fields have the
 * names of their columns, which frame_columns.c describes. */
#pragma once

#include "model/column.h"
#include "model/snapshot.h"
#include "util/memory.h"

enum state { STATE_OK, STATE_NEW, STATE_RESET, STATE_STALLED, STATE_SUSPECT };

extern const char *const state_words[];

struct op_figures {
    double per_s, kib_s, ms, size_kib, merges_s;
};

struct disk_row {
    struct timestamp time;
    enum device_type type;
    enum state state;
    /* Texts, from `device` to `note`; NULL when unknown. */
    const char *device, *label, *id, *parents, *host, *top, *note;
    /* Cells of a log's columns that this release does not know. */
    const char *const *foreign;
    /* Figures, from here to the end. */
    double interval_s;
    double queue, avg_queue, busy_pct, ops_s, kib_s, op_ms;
    struct op_figures op[OP_KINDS];
    double read_ahead_kib;
    struct memory_levels memory;
    double dirtied_kib_s, written_kib_s, evicted_kib_s, refault_kib_s;
    double swap_in_kib_s, swap_out_kib_s, read_in_kib_s;
    double pressure_some_pct, pressure_full_pct, arc_hit_pct;
    double p50_ms, p99_ms, max_ms, read_p99_ms, write_p99_ms, flush_p99_ms, oldest_ms;
    double throttled_ms, asked_kib_s, fetched_kib_s, hit_pct, faulted_kib_s;
};

/* For code that treats every text or every figure of a row alike. */
#define ROW_TEXTS_AT offsetof(struct disk_row, device)
#define ROW_TEXTS ((offsetof(struct disk_row, foreign) - ROW_TEXTS_AT) / sizeof(char *))
#define ROW_FIGURES_AT offsetof(struct disk_row, interval_s)
#define ROW_FIGURES ((sizeof(struct disk_row) - ROW_FIGURES_AT) / sizeof(double))

/* Texts belong to the frame's arena or to its source, and last until the source's next frame. */
struct frame {
    struct timestamp time;
    double interval_s;
    struct disk_row *rows;
    size_t count, capacity;
    bool lacks_states; /* it is of a log without that column, so its rows only seem to be ok */
    struct arena texts;
    struct frame_index *index; /* of the rows by name; made as searches need it */
};

extern const struct schema disk_schema;
/* The first so many columns of the schema are the log's, in its order. */
extern const size_t frame_logged_columns;

void frame_reset(struct frame *frame);
/* A row with the frame's time and interval, and all else unknown. */
struct disk_row *frame_add(struct frame *frame, const char *device, enum device_type type);
/* NULL if there is no such row; an edited log may lack even `total`. A row that has been searched
 * for must keep its name and its place, or the frame be reindexed. */
struct disk_row *frame_find(const struct frame *frame, const char *device);
struct disk_row *frame_total(const struct frame *frame);
void frame_reindex(struct frame *frame);
/* Visits the row and each that it stands on, directly or not, once. A visitor that returns false
 * hears no more of what is under that row. It must not start another walk. */
typedef bool row_visitor(void *context, const struct disk_row *row);
void frame_walk_down(const struct frame *frame, const struct disk_row *row, row_visitor *visit,
                     void *context);
/* True if `upper` is the device or stands on it, directly or not. */
bool frame_is_over(const struct frame *frame, const char *upper, const char *device);
/* Adds "KIND: TEXT" to the note of `total`. */
void frame_add_note(struct frame *frame, const char *kind, const char *text);
void frame_free(struct frame *frame);

/* Rounds as the log does, so that a frame is the same live and in a replay. */
void row_round(struct disk_row *row);
bool row_is_active(const struct disk_row *row);
/* The dirty bytes at which the kernel begins to hold writers: midway between its thresholds. */
double row_throttle_kib(const struct disk_row *total);
/* Adds an item to a list joined by "; ". A ';' in it becomes ','. */
struct buf;
void list_add_item(struct buf *list, const char *kind, const char *text);
